// Runs the real Jest and Vitest on the built package, since a failure's report can only be seen from outside.
import { execFile } from "node:child_process";
import path from "node:path";

const SUITES = path.join(__dirname, "suites");
const JEST_CONFIG = JSON.stringify({ rootDir: SUITES, testMatch: ["**/jest.suite.js"], transform: {} });
const RUNNERS = {
  Jest: ["jest/bin/jest.js", "--silent", "--config", JEST_CONFIG],
  Vitest: ["vitest/vitest.mjs", "run", "--silent", "--no-cache", "vitest.suite"],
};

describe.each(Object.entries(RUNNERS))("%s", (_, [bin, ...args]) => {
  let output: string;
  beforeAll(async () => {
    const script = path.join(__dirname, "../../node_modules", bin);
    const env = { PATH: process.env.PATH, NO_COLOR: "1" };
    output = await new Promise((resolve) =>
      execFile(process.execPath, [script, ...args], { cwd: SUITES, env }, (_, stdout, stderr) =>
        resolve(stdout + stderr),
      ),
    );
  });
  const reportOf = (name: string) =>
    output
      .split(/^ +(?:●|FAIL) /m)
      .filter((block) => block.split("\n")[0].endsWith(name))
      .join("");

  test("gives each test its own emulator, with the options", () => {
    expect(output).toMatch(/Tests:? +3 failed(, | \| )\d passed/);
    expect(output).not.toContain("did not exit");
  });

  test.each(["fails under fake timers", "fails in a hook"])("explains a test that %s", (name) => {
    const report = reportOf(name);
    expect(report).toContain("the test's own failure");
    expect(report).toMatch(/late-delete in late.*"order 42" in late.*lapsed.*"filler".*more messages/s);
    expect(report.match(/"filler"/g)).toHaveLength(9);
  });

  test("keeps the failure of a test that stopped its emulator", () => {
    expect(reportOf("fails after stopping it")).toMatch(/the test's own failure.*cannot tell what happened/s);
  });
});
