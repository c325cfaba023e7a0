const { execFileSync } = require("node:child_process");

// The system's own browser, so that nothing is downloaded. CHROMIUM names another.
const executablePath =
  process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();

module.exports = {
  testMatch: "*.spec.js",
  outputDir: "../../test-results",
  reporter: "list",
  workers: 1,
  expect: { timeout: 15_000 },
  timeout: 60_000,
  use: {
    launchOptions: {
      executablePath,
      args: [
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
};
