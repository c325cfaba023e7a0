import fs from "node:fs";
import path from "node:path";
import { runBin, spawnBin, startBin } from "../support/bin";
import { eventually, peekTexts, start, startWithQueue, temporaryFolder } from "../support/emulator";
import { OTHER_KEY } from "../support/raw";

function commandsFor({ url }) {
  const options = { env: { QUEUESTONE_URL: url }, cwd: temporaryFolder() };
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await runBin(args, options);
    if (code !== 0) throw new Error(stderr);
    return stdout;
  };
  return { run, spawn: (...args: string[]) => spawnBin(args, options), cwd: options.cwd };
}

test("send, ls and peek", async () => {
  const { emulator, queue } = await startWithQueue();
  const { run, spawn } = commandsFor(emulator);
  expect(await run("send", "orders", "a", "--count", "2", "--delay", "1h")).toBe(
    "Sent 2 messages to orders.\n",
  );
  const piped = spawn("send", "orders");
  piped.child.stdin.end("\ufeffé\r\n\r\n\u009b2J\r\n");
  await piped.exited;
  expect(await peekTexts(queue)).toEqual(["é", "\u009b2J"]);
  expect(await run("ls")).toMatch(
    /^QUEUE +PROTOCOL +ACCOUNT +READY +DELAYED +LEASED\norders +azure +devstoreaccount1 +2 +2 +0\n$/,
  );
  expect(await run("peek", "orders")).toMatch(/delayed (1h|59m \d+s) .* a\n.*\\u009b2J\n$/s);
  expect(JSON.parse(await run("peek", "orders", "--state", "ready", "-n", "1", "--json"))).toMatchObject([
    { text: "é" },
  ]);
  await expect(run("peek", "ordres")).rejects.toThrow('queuestone: There is no queue named "ordres".');
});

test("clock, fault and reset", async () => {
  const { emulator } = await startWithQueue();
  const { run } = commandsFor(emulator);
  expect(await run("clock", "advance", "2h")).toContain("(2h ahead of real time)");
  expect(JSON.parse(await run("clock", "--json"))).toMatchObject({ offsetMs: 7_200_000 });
  await run("fault", "add", "--operation", "PutMessage", "--drop-response", "--calls", "2");
  expect(await run("fault")).toMatch(/1 +PutMessage +any +drop the response +2 calls +0/);
  await run("fault", "rm", "1");
  expect(await emulator.faults.list()).toEqual([]);
  await run("reset");
  expect(await emulator.queues()).toEqual([]);
});

test("tail follows requests, or a queue's messages", async () => {
  const { emulator, queue } = await startWithQueue();
  const { spawn } = commandsFor(emulator);
  const [requests, messages] = [spawn("tail"), spawn("tail", "orders", "--json")];
  await eventually(() => expect(messages.output.stderr).toContain("Following"));
  await queue.sendMessage("hello");
  await eventually(() => expect(requests.output.stdout).toMatch(/PutMessage +orders +201 OK/));
  await eventually(() => expect(JSON.parse(messages.output.stdout)).toMatchObject({ text: "hello" }));
});

test("tail decodes a dead letter as it arrives, and names its source", async () => {
  const { emulator } = await start({ sqs: true, seed: { sqs: { queues: ["dead"] } } });
  const { output } = commandsFor(emulator).spawn("tail", "dead");
  await eventually(() => expect(output.stderr).toContain("Following"));
  await emulator.queue("dead").send({ text: "order 42", base64: true, deadLetteredFrom: "work" });
  await eventually(() => expect(output.stdout).toContain("(dead letter from work; base64)  order 42"));
});

test.each(["all.json", "all.yaml"])("export to %s and import carry everything over", async (file) => {
  const messages = [
    "007",
    "1.10",
    "null",
    " a\r\n",
    ...Array.from({ length: 6000 }, (_, index) => `m${index}`),
  ];
  const [source, target] = [
    await start({ seed: { queues: { orders: { metadata: { a: "no" }, messages } } } }),
    await start(),
  ];
  const { run } = commandsFor(source.emulator);
  expect(await run("export", file)).toBe(`Exported 6,004 messages to ${file}.\n`);
  expect(await run("import", file, "--url", target.emulator.url)).toBe(
    "Created 1 queue and sent 6,004 messages.\n",
  );
  await run("import", file, "--url", target.emulator.url, "--skip-existing");
  expect((await target.emulator.queue("orders").messages()).map(({ text }) => text)).toEqual(messages);
  expect((await target.queue.getProperties()).metadata).toEqual({ a: "no" });
});

test("an import with an error far down changes nothing", async () => {
  const { emulator } = await start();
  const { run, cwd } = commandsFor(emulator);
  fs.writeFileSync(
    path.join(cwd, "bad.json"),
    JSON.stringify({ queues: { orders: { messages: [...Array(7000).fill("a"), "\u0001"] } } }),
  );
  await expect(run("import", "bad.json")).rejects.toThrow(
    "bad.json: queues.orders.messages[7000]: the text has U+0001",
  );
  expect(await emulator.queues()).toEqual([]);
});

test("a server says at start that its clock is shifted, and where its token is", async () => {
  const args = ["--silent", "--account", `shop:${OTHER_KEY}`];
  const first = await startBin(args);
  const token = fs.readFileSync(/token is in (.*)/.exec(first.output.stdout)[1], "utf8").trim();
  const { run } = commandsFor({ url: first.origin });
  await expect(run("ls")).rejects.toThrow("needs its token");
  await run("clock", "advance", "7d", "--token", token);
  expect((await first.kill()).stdout).not.toContain(token);
  const second = await startBin(args, { cwd: first.cwd });
  expect(second.output.stdout).toContain("The clock is shifted: it is 7d ahead of real time.");
  expect(await run("ls", "--url", second.origin, "--token", token)).toBe("No queues.\n");
  await second.kill();
  await expect(run("ls", "--url", second.origin)).rejects.toThrow(
    `Cannot reach Queuestone at ${second.origin}`,
  );
});

describe("exec", () => {
  const node = (source: string) => ["exec", "--", process.execPath, "-e", source];

  test("gives the command a throwaway server, and passes on its exit code", async () => {
    const source = `
      const { QueueClient } = require(${JSON.stringify(require.resolve("@azure/storage-queue"))});
      new QueueClient(process.env.AZURE_STORAGE_CONNECTION_STRING, "orders").create()
        .then(() => fetch(process.env.QUEUESTONE_URL + "/_api/queues")).then((response) => response.json())
        .then(([queue]) => { console.log(queue.name); process.exit(7); });`;
    const cwd = temporaryFolder();
    expect(await runBin(node(source), { cwd, env: { QUEUESTONE_LOCATION: "lasting" } })).toMatchObject({
      code: 7,
      stdout: "orders\n",
    });
    expect(fs.readdirSync(cwd)).toEqual([]);
    expect(await runBin(["exec", "--", "no-such-command"])).toMatchObject({ code: 127 });
    expect(await runBin(["exec", "--", ""])).toMatchObject({ code: 126 });
  });

  test.each([
    ['process.on("SIGTERM", () => process.exit(3));', { code: 3 }],
    ["", { signal: "SIGTERM" }],
  ])("passes signals both ways", async (handler, ending) => {
    const bin = spawnBin(node(`${handler} console.log("up"); setTimeout(() => {}, 30_000);`));
    await eventually(() => expect(bin.output.stdout).toBe("up\n"));
    expect(await bin.kill("SIGTERM")).toMatchObject(ending);
  });
});

test("send takes any line end, and passes over blank lines", async () => {
  const { emulator } = await start({ seed: { queues: ["orders"] } });
  const bin = spawnBin(["send", "orders", "--url", new URL(emulator.url).origin]);
  bin.child.stdin.end("\ufeffa\rb\r\nc\n\r \t\rd\r");
  await bin.exited;
  expect((await emulator.queue("orders").messages()).map(({ text }) => text)).toEqual(["a", "b", "c", "d"]);
});
