export default { test: { include: ["*.vitest.mjs"], testTimeout: 30_000 } };
