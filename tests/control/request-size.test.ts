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
