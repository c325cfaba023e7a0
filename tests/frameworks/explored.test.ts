// The fixtures under `queuestone explore`, in the real Jest and Vitest.
import path from "node:path";
import { internal } from "../../src";
import { runBin } from "../support/bin";
import { afterThisTest, start } from "../support/emulator";

const SUITES = path.join(__dirname, "suites");
const JEST_CONFIG = JSON.stringify({ rootDir: SUITES, testMatch: ["**/jest.explored.js"], transform: {} });
const RUNNERS = {
  Jest: ["jest/bin/jest.js", "--config", JEST_CONFIG],
  Vitest: ["vitest/vitest.mjs", "run", "--no-cache", "vitest.explored"],
};

describe.each(Object.entries(RUNNERS))("%s", (_, [bin, ...args]) => {
  const run = (words: string[], options = {}) =>
    runBin([...words, "--", process.execPath, path.join(__dirname, "../../node_modules", bin), ...args], {
      cwd: SUITES,
      env: { NO_COLOR: "1", OPTIONS: JSON.stringify(options) },
    });

  test("gives each test a seeded sandbox, which faults reach", async () => {
    const replay = ["--replay", "azure:PutMessage:orders:2:lost-reply"];
    const { code, stdout } = await run(["explore", "--https", "--token", "secret", ...replay]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/fails under 1 fault.*seeded,sent,sent.*1 failed(, | \| )1 passed/s);
  });

  test("keeps its own emulator under exec", async () => {
    expect((await run(["exec"], { sqs: true })).code).toBe(0);
  });
});

describe("an option", () => {
  beforeEach(async () => {
    const { emulator } = await start({ sqs: true });
    const env = { ...process.env, QUEUESTONE_EXPLORING: "1", QUEUESTONE_URL: new URL(emulator.url).origin };
    const replaced = jest.replaceProperty(process, "env", env);
    afterThisTest(() => replaced.restore());
  });

  test("that the server meets is taken", async () => {
    const sandbox = await internal.emulatorForTest({
      sqs: { port: 0 },
      ironmq: false,
      strict: false,
      port: 0,
    });
    expect(sandbox.url).toContain("/sandbox");
  });

  test.each([
    [{ beanstalkd: true }, /"beanstalkd". Give the command --beanstalkd-port 0/],
    [{ strict: true }, /"strict". Give the command --strict/],
    [{ sqs: { port: 9324 } }, /cannot honour the option "sqs.port"/],
    [{ location: "data" }, /cannot honour the option "location"/],
    [{ sead: {} }, /There is no option "sead"/],
  ])("%j is refused", (options, words) => expect(internal.emulatorForTest(options)).rejects.toThrow(words));
});
