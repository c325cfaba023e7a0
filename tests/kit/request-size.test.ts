import fs from "node:fs";
import path from "node:path";
import { connect } from "../../src";
import { runBin, startBin } from "../support/bin";
import { temporaryFolder } from "../support/emulator";

const env = { NODE_OPTIONS: "--max-old-space-size=256" };

test("a small heap refuses what does not fit, whole, and carries on", async () => {
  const { origin } = await startBin(["--in-memory", "--sqs-port", "0"], { env });
  const emulator = await connect(origin);
  const seedOf = (messages) => ({ queues: { orders: { messages } } });
  await expect(emulator.seed(seedOf(Array(250_000).fill("a")))).rejects.toThrow("Requests in flight");
  await expect(emulator.seed(seedOf([{ json: Array(7_000_000).fill(1) }]))).rejects.toThrow(
    "no message can hold",
  );

  const messages = Array.from({ length: 33_554 }, (_, index) => ({ text: "a", group: `g${index}` }));
  const fifo = { sqs: { queues: { "q.fifo": { messages } } } };
  await emulator.seed(fifo);
  await expect(emulator.seed(fifo)).rejects.toThrow("Stored messages");
  expect(await emulator.queues()).toMatchObject([{ counts: { total: 33_554 } }]);
});

test.each([
  ["a heap that V8 divides itself, as in a small container", { nodeFlags: ["--max-heap-size=256"] }],
  ["a small young space", { env, nodeFlags: ["--max-semi-space-size=1"] }],
  ["a large young space", { env, nodeFlags: ["--max-semi-space-size=64"] }],
  [
    "a flag that overrules NODE_OPTIONS",
    { env: { NODE_OPTIONS: "--max-old-space-size=100" }, nodeFlags: ["--max_old_space_size=256"] },
  ],
])("requests get a fifth of 256 MiB with %s", async (_, options) => {
  const emulator = await connect((await startBin(["--in-memory"], options)).origin);
  await expect(emulator.seed({ queues: { orders: { messages: Array(500_000).fill("a") } } })).rejects.toThrow(
    "Requests in flight may take 51 MiB",
  );
});

test("a small YAML seed whose aliases do not fit stops the start with the cause", async () => {
  const cwd = temporaryFolder();
  const aliases = Array.from({ length: 499 }, (_, index) => `  queue${index}: {messages: *m}\n`).join("");
  fs.writeFileSync(
    path.join(cwd, "s.yaml"),
    `queues:\n  first: {messages: &m [${Array(1900).fill("a")}]}\n${aliases}`,
  );
  expect(await runBin(["--port", "0", "--seed", "s.yaml"], { cwd, env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("s.yaml: Requests in flight"),
  });
});
