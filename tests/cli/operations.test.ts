// These run the command in this process, over real sockets, because they need dozens of its runs.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { connect } from "../../src";
import { main } from "../../src/cli/main";
import { ROUTES } from "../../src/api/routes";
import { stalker } from "../support/beanstalkd";
import { afterThisTest, serviceOf, start, temporaryFolder } from "../support/emulator";

/** For the clients: a clock run with fake timers, a queue's URL, an export in pages, and the report of a failed test. */
const PLUMBING = ["holdRequests", "getQueueUrl", "exportMessages", "getPostmortem"];
/** The command does these for a list at a time. */
const ONE_AT_A_TIME = ["createQueue", "deleteMessage", "endLease"];
/** For the hosts of workers, and the clients of a search. */
const FOR_HOSTS = /^\/(workers|clock\/timers|steps|settled|timeline|explorations)/;

async function startWithCommand(options = {}) {
  const { emulator } = await start(options);
  const { origin } = new URL(emulator.url);
  let lines: string[] = [];
  for (const method of ["log", "error"] as const)
    jest.spyOn(console, method).mockImplementation((line) => void lines.push(line));
  afterThisTest(() => jest.restoreAllMocks());
  const attempt = async (line: string, ...words: string[]) => {
    lines = [];
    await main(["node", "queuestone", ...line.split(" "), ...words, "--url", origin]);
    const hasFailed = process.exitCode === 1;
    process.exitCode = 0;
    return { hasFailed, output: lines.join("\n") };
  };
  const expecting =
    (hasFailed: boolean) =>
    async (line: string, ...words: string[]) => {
      const result = await attempt(line, ...words);
      expect({ line, ...result }).toEqual({ line, hasFailed, output: expect.anything() });
      return result.output;
    };
  return { emulator, origin, run: expecting(false), fail: expecting(true) };
}

test("every control operation has a subcommand", async () => {
  const { emulator, run } = await startWithCommand({ beanstalkd: true });
  const request = jest.spyOn(http, "request");
  const file = path.join(temporaryFolder(), "all.json");
  const lines = `info; create one two --beanstalkd; send one a b --delay 1h; send one c --buried; ls; peek one; show one 1;
    end-lease one 1; kick one; wait one; delete-message one 1; clock; clock peek; clock freeze; clock run 1s;
    clock advance 1s; clock next; clock resume; clock real; move one two; clear two; wait two --drained; delete two;
    settings one; clock expiries 7d;
    fault choices; fault add --reset; fault; fault rm 1; fault clear; requests; transactions; trace a; findings; sandbox`;
  for (const line of lines.split(/;\s+/)) await run(line);
  expect((await emulator.queues()).map(({ name }) => name)).not.toContain("two");
  await run("sandbox rm", await run("sandbox create"));
  await run("export", file);
  await run("reset");
  await run("import", file);

  const sent = request.mock.calls.map(([url, { method }]) => `${method} ${new URL(url).pathname}`);
  const unused = Object.entries(ROUTES).filter(([, [method, route]]) => {
    const pattern = new RegExp(`^${method} /_api${route.replace(/:\w+/g, "[^/]+")}$`);
    return !FOR_HOSTS.test(route) && !sent.some((line) => pattern.test(line));
  });
  expect(unused.map(([name]) => name).sort()).toEqual([...PLUMBING, ...ONE_AT_A_TIME].sort());
});

test("a subcommand with many names or ids makes few requests", async () => {
  const { emulator, run } = await startWithCommand({ beanstalkd: true });
  const request = jest.spyOn(http, "request");
  const runCounted = async (line: string, words: string[]) => {
    request.mockClear();
    const output = await run(line, ...words);
    expect([line, request.mock.calls.length < 10]).toEqual([line, true]);
    return output.split("\n");
  };
  const numbers = Array.from({ length: 1500 }, (_, index) => String(index + 1));
  const names = numbers.map((number) => `tube-${number}`);
  expect(await runCounted("create --beanstalkd", names)).toEqual(
    names.map((name) => `Created ${name} (beanstalkd).`),
  );
  await runCounted("send tube-1 --delay 1h", numbers);
  expect(await runCounted("end-lease tube-1", numbers)).toEqual(
    numbers.map((id) => `${id} is no longer delayed.`),
  );
  expect(await runCounted("delete-message tube-1", [...numbers.slice(300), "1500"])).toEqual([
    "Deleted 1,200 messages from tube-1.",
  ]);
  expect(await runCounted("move tube-1 tube-2", numbers.slice(1, 300))).toEqual([
    "Moved 299 messages from tube-1 to tube-2.",
  ]);
  expect(await emulator.queue("tube-1").messages()).toMatchObject([{ id: "1", state: "ready" }]);
});

test("move says how many of the messages that it moved were held", async () => {
  const seed = { queues: { from: { messages: ["a", "b", "c"] }, target: {} } };
  const { emulator, run } = await startWithCommand({ seed });
  const queue = serviceOf(emulator).getQueueClient("from");
  const { receivedMessageItems: held } = await queue.receiveMessages({ numberOfMessages: 2 });
  expect(await run("move from target --state ready")).toBe("Moved 1 message from from to target.");
  expect(await run("move from target", held[0].messageId)).toContain("workers held 1 of them");
});

test("create stops at a refusal, and has said what it created before that", async () => {
  const { emulator, run, fail } = await startWithCommand({ seed: { queues: ["two"] } });
  expect(await fail("create one two three")).toMatch(/^Created one \(azure\)\.\n.*"two" exists already/);
  expect(await fail("create two four Five six --skip-existing")).toMatch(
    /^two exists already\.\nCreated four \(azure\)\.\nqueuestone: .*lower-case/,
  );
  expect((await emulator.queues()).map(({ name }) => name)).toEqual(["four", "one", "two"]);
  const lines = (await run("create one seven --skip-existing --json")).split("\n");
  expect(lines.map((line) => JSON.parse(line).name)).toEqual(["one", "seven"]);
});

test("a job's priority, bytes and burial go in and come out", async () => {
  const { emulator, run, fail } = await startWithCommand({ beanstalkd: true, seed: { queues: ["orders"] } });
  const file = path.join(temporaryFolder(), "job");
  fs.writeFileSync(file, Buffer.from([0xff, 0x1b, 0]));
  await run("create mail --beanstalkd");
  await run("send mail --priority 5 --buried --file", file);
  await run("send mail /xsA --binary");
  expect(await run("peek mail")).toMatch(
    /\n1 +buried +5 .* binary, 3 bytes +ff 1b 00\n2 +ready +1024 .* ff 1b 00$/,
  );
  await fail("delete-message mail 2 3");
  expect(await run("kick mail")).toBe("Kicked 1 buried message in mail.");
  expect(await emulator.queue("mail").counts()).toMatchObject({ ready: 2, buried: 0 });
  expect(await fail("send orders --file", file)).toContain("--base64");
});

test("base64 is decoded and stays text, and a dead letter names its source", async () => {
  const messages = [{ text: "order\n42", base64: true, deadLetteredFrom: "work" }, "User"];
  const { run } = await startWithCommand({ sqs: true, seed: { sqs: { queues: { dead: { messages } } } } });
  expect(await run("peek dead")).toMatch(/ work +base64 +order\\n42\n.* User$/);
  expect(await run("peek dead --raw")).toContain("b3JkZXIKNDI=");
  expect(await run("wait dead")).toMatch(/\(dead letter from work; base64\) {2}order\\n42$/);
});

test("an error names the command that fixes it", async () => {
  const { emulator, origin, run, fail } = await startWithCommand({ sqs: true });
  await run("create work --sqs");
  expect(await fail("move work done")).toContain(
    `\`queuestone create done --sqs --url ${origin}\` creates it`,
  );
  expect(await fail("peek", "it's\n")).toContain(`"it's\\n".\n\`queuestone create 'it'\\''s\\n'`);
  expect(await fail("ls --beanstalkd")).toContain("`queuestone --beanstalkd-port PORT`");
  expect(await fail("send work a --delay soon")).toMatch(/^queuestone: --delay: "soon"/);
  expect(await fail("clock bogus")).toContain("`queuestone clock --help`");
  await emulator.stop();
  expect(await fail("ls")).toContain(`\`queuestone --port ${new URL(origin).port}\` starts a server`);
});

test("a wrong token gets advice, and is not repeated", async () => {
  const { fail } = await startWithCommand({ token: "right" });
  const output = await fail("ls --token mistaken");
  expect(output).toContain("export QUEUESTONE_TOKEN=");
  expect(output).not.toContain("mistaken");
});

test("a sandbox's name is listed as text, beside its URL", async () => {
  const { run } = await startWithCommand();
  const named = await run("sandbox create --name", "checkout\n\x1b[2J");
  const unnamed = await run("sandbox create");
  expect(await run("sandbox")).toBe(`${named}\tcheckout\\n\\u001b[2J\n${unnamed}`);
  expect(JSON.parse(await run("sandbox ls --json"))).toMatchObject([{ name: "checkout\n\x1b[2J" }, {}]);
});

test("a tube named .. can be used", async () => {
  const { run } = await startWithCommand({ beanstalkd: true });
  await run("create .. . --beanstalkd");
  await run("send .. hello");
  await run("move .. .");
  expect(await run("peek .")).toMatch(/hello$/);
});

test("send takes a deduplication id and attributes, and tells of a duplicate", async () => {
  const { emulator, run } = await startWithCommand({ sqs: true, seed: { sqs: { queues: ["a.fifo"] } } });
  const send = 'send a.fifo --group g --deduplication-id one --attributes {"kind":"gift"}';
  expect(await run(send, "first")).toBe("Sent 1 message to a.fifo.");
  expect(await run(send, "second")).toBe("Sent 0 messages to a.fifo, and dropped 1 duplicate.");
  expect(await emulator.queue("a.fifo").messages()).toMatchObject([
    { deduplicationId: "one", attributes: { kind: { StringValue: "gift" } } },
  ]);
});

test("a rule says when its time begins", async () => {
  const { run } = await startWithCommand();
  expect(await run("fault add --reset --during 2m")).toContain(" 2m from when it was added");
  expect(await run("fault add --reset --during 2m --after 0")).toContain(" 2m from its first hit");
});

test("a change that gets no answer may have happened, which a look cannot have", async () => {
  const { emulator } = await start();
  const front = http.createServer((request, response) => {
    if (request.url !== "/_api/info") return void request.socket.destroy();
    http.get(new URL(request.url, emulator.url), (answer) =>
      answer.pipe(response.writeHead(200, answer.headers)),
    );
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  afterThisTest(() => front.close().closeAllConnections());
  const remote = await connect(`http://127.0.0.1:${(front.address() as AddressInfo).port}`);
  await expect(remote.reset()).rejects.toThrow("may have happened");
  await expect(remote.queues()).rejects.toThrow(/hang up$/);
});

test("a job that was put in buried is traced so, and a Beanstalkd command is shown with no HTTP status", async () => {
  const seed = { beanstalkd: { queues: { mail: { messages: [{ text: "stuck", buried: true }] } } } };
  const { emulator, run } = await startWithCommand({ beanstalkd: true, seed });
  await (await stalker(emulator.beanstalkd)).say("delete 9");
  expect(await run("trace stuck")).toMatch(/sent .*\n.*buried/);
  expect(await run("requests")).toMatch(/delete +NOT_FOUND/);
});
