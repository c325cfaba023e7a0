import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import * as queuestone from "../src";
import { afterThisTest, start, startWithQueue, temporaryFolder } from "./support/emulator";

const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

function samples(page: string, language: string) {
  const text = fs.readFileSync(path.join(__dirname, "../docs", page), "utf8");
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);
}

function seedFileOf(page: string) {
  const file = path.join(temporaryFolder(), "seed.yaml");
  fs.writeFileSync(file, samples(page, "yaml")[0]);
  return file;
}

function runScript(code: string) {
  const startEmulator = async (options) => {
    const emulator = await queuestone.startEmulator(options);
    afterThisTest(() => emulator.stop());
    return emulator;
  };
  const load = (name: string) =>
    name === "queuestone" ? { ...queuestone, startEmulator } : jest.requireActual(name);
  return AsyncFunction("require", "expect", "jest", code)(load, expect, jest);
}

describe("docs/testing.md", () => {
  const [setUp, ...scripts] = samples("testing.md", "js");

  test.each(scripts)("script %#", async (script) => {
    expect.hasAssertions();
    await runScript(setUp + script);
  });

  test("the seed", async () => {
    const { emulator } = await startWithQueue();
    expect(await emulator.seed(seedFileOf("testing.md"))).toMatchObject({ createdQueues: 1, messages: 4 });
    expect((await emulator.queue("orders").messages())[0].text).toBe("007");
  });
});

describe("shell samples", () => {
  test.each([...samples("command.md", "sh"), ...samples("testing.md", "sh")])(
    "commands %#",
    async (commands) => {
      const { emulator } = await startWithQueue();
      const env = {
        PATH: process.env.PATH,
        QUEUESTONE_URL: new URL(emulator.url).origin,
        BIN: path.join(__dirname, "../bin/queuestone.js"),
      };
      const script = `queuestone() { node "$BIN" "$@"; }\n${commands}`;
      expect(
        (await promisify(execFile)("sh", ["-ec", script], { env, cwd: temporaryFolder() })).stdout,
      ).toContain("order 42");
    },
  );
});

describe("docs/workers.md", () => {
  const [setUp, ...scripts] = samples("workers.md", "js");
  const [start] = samples("testing.md", "js");

  test.each(scripts)("script %#", async (script) => {
    expect.hasAssertions();
    afterThisTest(() => jest.useRealTimers());
    await runScript(start + setUp + script);
  });
});

test("the sample of docs/exploring.md", async () => {
  expect.hasAssertions();
  afterThisTest(() => jest.useRealTimers());
  await runScript(samples("exploring.md", "js").join(""));
});

test("the README's search prints what the README shows", async () => {
  const script = samples("../README.md", "js").find((code) => code.includes("explore("))!;
  // From the package's own folder, its name leads to its bundle.
  const running = promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    cwd: path.join(__dirname, ".."),
  });
  await expect(running).rejects.toMatchObject({
    stderr: expect.stringContaining(samples("../README.md", "text")[0]),
  });
});

test("the samples of docs/sqs.md", async () => {
  await runScript(samples("sqs.md", "js")[0]);
  const { emulator } = await start({ sqs: true, seed: seedFileOf("sqs.md") });
  expect(await emulator.queue("jobs.fifo").messages()).toMatchObject([
    { text: "hello", group: "customer-1" },
  ]);
});

test("the samples of docs/beanstalkd.md", async () => {
  await runScript(samples("beanstalkd.md", "js")[0]);
  const { emulator } = await start({ beanstalkd: true, seed: seedFileOf("beanstalkd.md") });
  expect(await emulator.queue("mail").counts()).toMatchObject({ ready: 3, buried: 1 });
});
