import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { runBin, spawnBin } from "../../support/bin";
import { afterThisTest } from "../../support/emulator";

const argsFor = (script: string, ...flags: string[]) => [
  "explore",
  ...flags,
  "--",
  process.execPath,
  "-e",
  script,
];

/** Sends once, with no SDK to try again. */
const SENDER = `
const call = (action, input) => fetch(process.env.AWS_ENDPOINT_URL_SQS, {
  method: "POST",
  body: new URLSearchParams({ Action: action, ...input }),
}).then((reply) => reply.text());
call("CreateQueue", { QueueName: "orders" })
  .then((xml) => call("SendMessage", { QueueUrl: /<QueueUrl>(.*)</.exec(xml.split("/QueueUrl")[0])[1], MessageBody: "a" }))
  .catch(() => (console.log("not sent"), (process.exitCode = 3)));`;
const SQS = ["--sqs-port", "0"];

test("a failure exits with 1, and shows the output and a replay that works", async () => {
  const found = await runBin(argsFor(SENDER, ...SQS));
  expect(found).toMatchObject({ code: 1, stdout: expect.stringMatching(/not sent\n.*ended with 3/) });
  const [, replay] = /--replay (\S+)/.exec(found.stdout)!;
  expect(replay).toBe("sqs:SendMessage:orders:1:lost-reply");
  expect((await runBin(argsFor(SENDER, ...SQS, "--replay", replay))).code).toBe(1);
  expect((await runBin(argsFor(SENDER, ...SQS, "--replay", "none"))).code).toBe(0);
});

test("a search that stops among the single faults fails", async () => {
  const { code, stdout } = await runBin(argsFor(SENDER, ...SQS, "--max-runs", "1"));
  expect([code, stdout]).toEqual([1, expect.stringContaining("--max-runs")]);
});

test("a long search shows progress, and exits with 0", async () => {
  const script = `${SENDER.replace("process.exitCode = 3", "0")} setTimeout(() => {}, 500)`;
  expect(await runBin(argsFor(script, ...SQS, "--max-faults", "1"))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("every set of up to 1 fault"),
    stderr: expect.stringContaining("so far"),
  });
});

test("a search in which the command made no call fails", async () => {
  expect(await runBin(argsFor("0"))).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/no call.*QUEUESTONE_URL/s),
  });
});

test.each([
  [["explore", "--", "no-such-command"], "there is no such command"],
  [["explore"], "missing required argument"],
  [argsFor("0", "--replay", "nonsense"), "not from a replay string"],
  [argsFor("0", "--timeout", "soon"), "must be a duration"],
])("%j is refused", async (args, words) => {
  expect(await runBin(args)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(words) });
});

test("a hang is reported, with the output so far", async () => {
  const { code, stdout } = await runBin(
    argsFor('console.log("stuck"); setTimeout(() => {}, 20000)', "--timeout", "1500ms"),
  );
  expect([code, stdout]).toEqual([1, expect.stringMatching(/hangs.*stuck/s)]);
});

test.each(["its end", "a signal"])("what the command started is ended at %s", async (ending) => {
  // The grandchild lives for as long as its connection to this server.
  const server = createServer().listen(0, "127.0.0.1");
  afterThisTest(() => server.close());
  await once(server, "listening");
  const grandchild = `require("net").connect(${(server.address() as AddressInfo).port}, "127.0.0.1").on("data", () => console.log("go"))`;
  const script = `require("child_process").spawn(process.execPath, ["-e", ${JSON.stringify(grandchild)}]).stdout.on("data", () => process.exit())`;
  const bin = spawnBin(argsFor(script, "--replay", "none"));
  const [socket] = await once(server, "connection");
  afterThisTest(() => socket.destroy());
  const closed = once(socket.resume(), "close");
  if (ending === "a signal") bin.child.kill("SIGTERM");
  else socket.write("go");
  await closed;
  expect(await bin.exited).toMatchObject(ending === "a signal" ? { signal: "SIGTERM" } : { code: 0 });
});
