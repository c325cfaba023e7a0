// eslint-disable-next-line @typescript-eslint/no-require-imports -- an import would pull it into the build
export const { version: VERSION } = require("queuestone/package.json") as { version: string };
