// A user's mocks and globals must not reach the emulator. The suites run on the built package, each in a process
// of its own, since they change what the whole process sees.
import { execFile } from "node:child_process";
import path from "node:path";

const SUITES = path.join(__dirname, "mocks");
const MODULES = path.join(__dirname, "../../node_modules");

/** Resolves with all that it printed, and with any failure. */
function run(...args: string[]): Promise<string> {
  const options = { cwd: SUITES, env: { PATH: process.env.PATH, NO_COLOR: "1" }, timeout: 50_000 };
  return new Promise((resolve) =>
    execFile(process.execPath, ["--no-warnings", ...args], options, (error, stdout, stderr) =>
      resolve(`${stdout}${stderr}${error ? "It failed." : ""}`),
    ),
  );
}

describe.each(["node:test", "sinon"])("the fake timers of %s", (maker) => {
  test.each(["before loading", "before starting", "while running"])("switched on %s", async (moment) => {
    expect(await run("fake-timers.js", maker, moment)).toBe("finished\n");
  });
});

test("Jest's module mocks, automock, spies and jsdom", async () => {
  const config = { rootDir: SUITES, testMatch: ["**/*.jest.js"], transform: {}, testTimeout: 30_000 };
  const output = await run(`${MODULES}/jest/bin/jest.js`, "--runInBand", "--config", JSON.stringify(config));
  expect(output).toMatch(/Tests: +11 passed, 11 total/);
  expect(output).not.toMatch(/It failed|did not exit/);
});

test("Vitest's module mocks, spies, fake timers and jsdom", async () => {
  const output = await run(`${MODULES}/vitest/vitest.mjs`, "run", "--no-cache");
  expect(output).toMatch(/Tests +5 passed \(5\)/);
  expect(output).not.toContain("It failed");
});
