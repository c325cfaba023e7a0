import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { connect } from "../../src";
import { runBin, spawnBin, startBin } from "../support/bin";
import { eventually, start, temporaryFolder } from "../support/emulator";
import { startSqs } from "../support/sqs";

test.each([
  ["SIGINT", "importer", ["--skip-existing"]],
  ["SIGKILL", "importer", []],
  ["SIGKILL", "server", ["--skip-existing"]],
] as const)("after %s of the %s, the same import finishes the job", async (signal, victim, flags) => {
  const cwd = temporaryFolder();
  const messages = Array.from({ length: 25_000 }, (_, index) => `m${index}`);
  fs.writeFileSync(path.join(cwd, "all.json"), JSON.stringify({ queues: { orders: { messages } } }));
  fs.writeFileSync(path.join(cwd, "other.json"), '{"queues": ["orders"]}');
  let server = await startBin();
  const orders = async () => (await connect(server.origin)).queue("orders");
  const importer = spawnBin(["import", "all.json", "--url", server.origin], { cwd });
  await eventually(async () => expect((await (await orders()).counts()).total).toBeGreaterThan(0));
  await (victim === "server" ? server : importer).kill(signal);
  const { code, stderr } = await importer.exited;
  expect(code).not.toBe(0);
  if (victim === "server") {
    expect(stderr).toContain("which it may have stored");
    server = await startBin([], { cwd: server.cwd });
  }
  const { total } = await (await orders()).counts();
  if (signal === "SIGINT")
    expect(stderr).toContain(`${total.toLocaleString("en-US")} of 25,000 messages are stored`);

  const run = (file: string) => runBin(["import", file, "--url", server.origin, ...flags], { cwd });
  expect((await run("other.json")).stderr).toContain("the import of another file stopped");
  expect(await run("all.json")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Finished an interrupted"),
  });
  expect((await (await orders()).messages()).map(({ text }) => text)).toEqual(messages);
  expect((await run("other.json")).code).toBe(0);
});

test.each(["all.json", "all.yaml"])("%s carries regions and awkward text", async (file) => {
  const messages = ["True", " a\n\n", "\n", "b\n", '\\"\u009b\u2028😀', "\ufeff"].map((text) => ({ text }));
  const orders = [{ messages }, { region: "eu-west-1", messages }, { region: "us-east-1" }];
  const seed = {
    queues: { "123": { messages } },
    sqs: { queues: { orders, single: { region: "eu-west-1" } } },
  };
  const [source, target] = [await startSqs(), await startSqs()];
  for (const { emulator } of [source, target]) await emulator.clock.freeze();
  await source.emulator.seed(seed);
  const cwd = temporaryFolder();
  await runBin(["export", file, "--url", source.emulator.url], { cwd });
  expect(fs.readFileSync(path.join(cwd, file), "utf8")).not.toContain("\u009b");
  expect(await runBin(["import", file, "--url", target.emulator.url], { cwd })).toMatchObject({ stderr: "" });
  expect(await (await fetch(new URL("/_api/export", target.emulator.url))).json()).toEqual(seed);
  expect(fs.readdirSync(cwd)).toEqual([file]);
});

test("a message that moves during an export is listed once, where it was", async () => {
  // The first queue takes the export many turns, in which the second is emptied into the third.
  const { emulator } = await start({
    seed: {
      queues: {
        first: { messages: Array(20_000).fill("filler") },
        second: { messages: ["a", "b"] },
        third: { messages: ["c"] },
      },
    },
  });
  let move: Promise<number>;
  const { queues } = await emulator.export({
    onProgress: () => void (move ??= emulator.queue("second").moveTo("third")),
  });
  expect(await move).toBe(2);
  const textsIn = ({ messages }) => messages.map(({ text }) => text);
  expect([textsIn(queues.second), textsIn(queues.third)]).toEqual([["a", "b"], ["c"]]);
});

test("send says how many were duplicates", async () => {
  const { emulator, create } = await startSqs();
  await create("q.fifo");
  const { stdout } = await runBin([
    "send",
    "q.fifo",
    "a",
    "--count",
    "3",
    "--group",
    "g",
    "--url",
    emulator.url,
  ]);
  expect(stdout).toBe("Sent 1 message to q.fifo, and dropped 2 duplicates.\n");
});

test("an export that lacks a damaged message says so, and still imports", async () => {
  const location = temporaryFolder();
  const text = randomBytes(3000).toString("base64");
  const seed = { queues: { orders: { messages: [text, "next"] } } };
  await (await start({ location, seed })).emulator.stop();
  await (await start({ location })).emulator.stop();
  const directory = path.join(location, "queuestone-data");
  const table = path.join(
    directory,
    fs.readdirSync(directory).find((name) => name.endsWith(".ldb")),
  );
  const bytes = fs.readFileSync(table);
  const at = bytes.indexOf(text.slice(2000, 2020));
  fs.writeFileSync(table, bytes.fill(0, at, at + 20));

  const { emulator } = await start({ location });
  expect((await emulator.export()).queues.orders).toMatchObject({ damagedMessages: 1 });
  for (const name of ["all.json", "all.yaml"]) {
    const file = path.join(temporaryFolder(), name);
    expect(await runBin(["export", file, "--url", emulator.url])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("lacks 1 damaged message"),
    });
    expect(await emulator.seed(file, { dryRun: true })).toMatchObject({ messages: 1 });
  }
});

test.each(["command", "server"])("an export whose %s is stopped leaves the old file", async (victim) => {
  const server = await startBin(["--in-memory"]);
  await (await connect(server.origin)).seed({ queues: { orders: { messages: Array(40_000).fill("a") } } });
  const cwd = temporaryFolder();
  fs.writeFileSync(path.join(cwd, "all.yaml"), "old");
  const command = spawnBin(["export", "all.yaml", "--url", server.origin], { cwd });
  await eventually(() => expect(fs.readdirSync(cwd)).toHaveLength(2));
  await (victim === "server" ? server.kill() : command.kill("SIGTERM"));
  expect((await command.exited).code).toBe(1);
  expect(fs.readdirSync(cwd)).toEqual(["all.yaml"]);
  expect(fs.readFileSync(path.join(cwd, "all.yaml"), "utf8")).toBe("old");
});

test("a long send names a bad line by its place in all of the input", async () => {
  const { emulator } = await start({ seed: { queues: ["orders"] } });
  const { child, exited } = spawnBin(["send", "orders", "--url", emulator.url]);
  child.stdin.end(`${"a\n".repeat(6000)}${"x".repeat(70_000)}\n`);
  const { stderr } = await exited;
  const { total } = await emulator.queue("orders").counts();
  expect(stderr).toContain(`After ${total.toLocaleString("en-US")} messages had been sent: messages[6000]: `);
});

test("an import whose queue is cleared meanwhile says so, and claims no count", async () => {
  const { emulator } = await start();
  const cwd = temporaryFolder();
  const queues = { orders: { messages: Array(20_000).fill("a") } };
  fs.writeFileSync(path.join(cwd, "seed.json"), JSON.stringify({ queues }));
  let clearing;
  await emulator.watch(() => (clearing ??= emulator.queue("orders").clear()), {
    queue: "orders",
    changes: true,
  });
  const run = () => runBin(["import", "seed.json", "--url", emulator.url], { cwd });
  expect((await run()).stderr).toMatch(
    /"orders" was cleared or deleted .*twice\. The import is unfinished\./,
  );
  await run();
  expect((await emulator.queue("orders").counts()).total).toBe(20_000);
});
