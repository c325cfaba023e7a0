import { once } from "node:events";
import fc from "fast-check";
import yaml from "js-yaml";
import { Client } from "node-beanstalk";
import { stalker } from "../support/beanstalkd";
import { afterThisTest, start, temporaryFolder } from "../support/emulator";

async function begin(options = {}) {
  const { emulator } = await start({ beanstalkd: true, ...options });
  return { emulator, one: await stalker(emulator.beanstalkd), two: await stalker(emulator.beanstalkd) };
}

const put = (text: string, { priority = 0, delay = 0, ttr = 60 } = {}) =>
  `put ${priority} ${delay} ${ttr} ${text.length}\r\n${text}`;

async function untilWaiting(client, count = 1) {
  for (let tries = 0; tries < 1000; tries++)
    if ((await client.stats("stats"))["current-waiting"] === String(count)) return;
  throw new Error("Nobody waits.");
}

test("node-beanstalk takes a job through its life", async () => {
  const { emulator } = await begin();
  const client = new Client(emulator.beanstalkd);
  await client.connect();
  afterThisTest(() => client.disconnect());
  await client.use("007");
  await client.watch("007");
  const { id } = await client.put({ order: 42 }, 30, 5);
  expect(await client.reserve()).toEqual({ id, payload: { order: 42 } });
  await client.bury(id, 9);
  expect(await client.kick(10)).toBe(1);
  expect(await client.statsJob(id)).toMatchObject({
    tube: "007",
    state: "ready",
    pri: 9,
    ttr: 30,
    buries: 1,
    kicks: 1,
  });
  expect(await client.listTubes()).toHaveLength(2);
  expect(await client.stats()).toMatchObject({ "cmd-put": 1, version: "1.13", draining: false });
  expect(await client.delete(id)).toBe(true);
});

test("lists have names bare, and statistics quote one only if a reader would misread it", async () => {
  const { one } = await begin();
  const misread = ["007", "1.5", "true", "Null", "1e3", "0x1F", "+1", ".5", ".inf", "2020-01-01"];
  const plain = ["mail", "a.1", "1a", "v1.2.3", "(x)", "$", "y"];
  const names = ["default", ...misread, ...plain];
  const yamlOf = async (command: string) => (await one.say(command)).split("\r\n")[1];
  for (const name of names) {
    await one.say(`watch ${name}`);
    const text = await yamlOf(`stats-tube ${name}`);
    expect([yaml.load(text), text.includes('"')]).toMatchObject([{ name }, misread.includes(name)]);
  }
  for (const command of ["list-tubes", "list-tubes-watched"])
    expect(await yamlOf(command)).toBe(`---\n${names.map((name) => `- ${name}\n`).join("")}`);
});

test("a time to run ends on message time, with DEADLINE_SOON first", async () => {
  const { emulator, one, two } = await begin();
  await emulator.clock.freeze();
  await one.say(put("a", { ttr: 10 }));
  await one.say("reserve");
  const waiting = one.say("reserve");
  await untilWaiting(two);
  await emulator.clock.advance("9s");
  expect([await waiting, await two.say("reserve-with-timeout 0")]).toEqual(["DEADLINE_SOON", "TIMED_OUT"]);
  await emulator.clock.advance("1s");
  expect(await two.stats("stats-job 1")).toMatchObject({ state: "ready", timeouts: "1", age: "10" });
  expect([await two.say("reserve"), await one.say("delete 1")]).toEqual(["RESERVED 1 1\r\na", "NOT_FOUND"]);
  expect(await emulator.findings()).toMatchObject([{ kind: "late-delete", messageIds: ["1"] }]);
});

test("a timeout, a delay and a pause of any length follow the clock", async () => {
  const { emulator, one, two } = await begin();
  const timingOut = one.say("reserve-with-timeout 2147483647");
  await untilWaiting(two);
  await emulator.clock.advance("2147483647s");
  expect(await timingOut).toBe("TIMED_OUT");
  await two.say(put("a", { delay: 100 }));
  await two.say("pause-tube default 200");
  const waiting = one.say("reserve");
  await emulator.clock.advance("150s");
  await untilWaiting(two);
  expect(await emulator.clock.next()).toMatchObject({ type: "resumed" });
  await emulator.clock.advance("50s");
  expect(await waiting).toBe("RESERVED 1 1\r\na");
});

test("a worker that waits goes on waiting through a reset", async () => {
  const { emulator, one, two } = await begin();
  await one.say("watch mail");
  await two.say(put("before", { delay: 100 }));
  const waiting = one.say("reserve");
  await untilWaiting(two);
  await emulator.reset();
  await two.say("use mail");
  await two.say(put("after"));
  expect(await waiting).toBe("RESERVED 2 5\r\nafter");
});

test("a restart readies reserved jobs, keeps all else, and reuses no id", async () => {
  const location = temporaryFolder();
  const first = await begin({ location });
  const bytes = "\xff\x00\r\n".padEnd(65_535, "\xfe");
  const commands = [
    put("b"),
    put("a"),
    put(bytes),
    put("gone"),
    "delete 4",
    "reserve",
    "reserve",
    "bury 2 7",
    "bury 1 8",
  ];
  for (const command of [...commands, "reserve", "pause-tube default 500"]) await first.one.say(command);
  await first.emulator.stop();
  const { one } = await begin({ location });
  expect(await one.stats("stats-job 2")).toMatchObject({
    state: "buried",
    pri: "7",
    buries: "1",
    reserves: "1",
  });
  expect(await one.stats("stats-tube default")).toMatchObject({ pause: "500", "current-jobs-urgent": "1" });
  expect([await one.say("peek-buried"), await one.say("peek-ready"), await one.say(put("c"))]).toEqual([
    "FOUND 2 1\r\na",
    `FOUND 3 65535\r\n${bytes}`,
    "INSERTED 5",
  ]);
});

test("pipelined commands are answered in order after a half-close, on disk", async () => {
  const { one } = await begin({ location: temporaryFolder() });
  const ids = Array.from({ length: 1000 }, (_, index) => index + 1);
  one.socket.end(
    ids.map((id) => `${put("x")}\r\nreserve\r\nbad\r\ndelete ${id}\r\n`).join("") +
      "reserve\r\nput 0 0 1 3\r\na",
  );
  const expected = [
    ...ids.flatMap((id) => [`INSERTED ${id}`, `RESERVED ${id} 1\r\nx`, "UNKNOWN_COMMAND", "DELETED"]),
    "TIMED_OUT",
    "(closed)",
  ];
  const replies = [];
  while (replies.length < expected.length) replies.push(await one.reply());
  expect(replies).toEqual(expected);
});

test.each([
  ["kick -1", "BAD_FORMAT"],
  ["kick 1x", "BAD_FORMAT"],
  ["reserve-with-timeout 0x", "BAD_FORMAT"],
  ["reserve-with-timeout 2147483648", "BAD_FORMAT"],
  ["pause-tubedefault 0", "BAD_FORMAT"],
  ["use a\rb", "BAD_FORMAT"],
  ["x".repeat(223), "BAD_FORMAT"],
  ["x".repeat(5_000_000), "BAD_FORMAT"],
])("the real server's defect %# is not copied", async (line, reply) => {
  const { one } = await begin();
  expect([await one.say(line), await one.say("list-tube-used")]).toEqual([reply, "USING default"]);
});

test("the limit on a job's size can be raised", async () => {
  const { one } = await begin({ beanstalkd: { maxJobSize: 1_000_000 } });
  expect([await one.say(put("x".repeat(1_000_001))), await one.say(put("x".repeat(1_000_000)))]).toEqual([
    "JOB_TOO_BIG",
    "INSERTED 1",
  ]);
});

test("a watch list is bounded, and its tubes go with the connection", async () => {
  const { emulator, one, two } = await begin();
  for (let count = 2; count <= 1000; count++) one.write(`watch tube${count}\r\n`);
  for (let count = 2; count <= 1000; count++) await one.reply();
  expect(await one.say("watch more")).toBe("OUT_OF_MEMORY");
  await once(one.socket.end(), "close");
  expect([(await two.stats("stats"))["current-tubes"], await emulator.queues()]).toEqual(["1", []]);
});

test("a client that does not read its replies is not run ahead of", async () => {
  const { one, two } = await begin();
  await one.say(put("x".repeat(65_535)));
  one.socket.pause();
  one.write("peek 1\r\n".repeat(10_000));
  let peeks = "";
  for (let previous; peeks !== previous;) {
    previous = peeks;
    for (let turn = 0; turn < 50; turn++) peeks = (await two.stats("stats"))["cmd-peek"];
  }
  expect(Number(peeks)).toBeLessThan(1000);
});

test.each(["POST / HTTP/1.1", `GET /${"a".repeat(500)} HTTP/1.1`, "\x16\x03\x01 hello"])(
  "a connection that begins as a browser's is closed: %#",
  async (first) => {
    const { one, two } = await begin();
    expect(await one.say(`${first}\r\nHost: x\r\n\r\n${put("a")}`)).toBe("(closed)");
    expect(await two.say("peek-ready")).toBe("NOT_FOUND");
  },
);

test("a server with a secret opens the port to other hosts only on purpose", async () => {
  await expect(start({ host: "0.0.0.0", token: "secret", beanstalkd: true })).rejects.toThrow(
    "--beanstalkd-host",
  );
});

test("no input, however it is split, crashes or hangs the server", async () => {
  const warnings = [];
  const { emulator, two } = await begin({ log: (level, line) => level === "warning" && warnings.push(line) });
  const words =
    `put use watch ignore reserve reserve-job reserve-with-timeout delete release bury touch kick kick-job peek
    peek-ready stats-job stats-tube pause-tube list-tubes 0 1 2 3 4294967295 18446744073709551616 a default`.split(
      /\s+/,
    );
  const piece = fc.oneof(
    {
      weight: 8,
      arbitrary: fc
        .array(fc.constantFrom(...words), { minLength: 1, maxLength: 3 })
        .map((line) => `${line.join(" ")}\r\n`),
    },
    fc.constantFrom("put 0 0 1 2\r\n", "ab\r\n", "\r", "\n", "\0", " ", "x".repeat(222)),
    fc.uint8Array().map((bytes) => Buffer.from(bytes).toString("latin1")),
  );
  const answersTo = async (text: string, step: number) => {
    await emulator.reset();
    const client = await stalker(emulator.beanstalkd);
    for (let at = 0; at < text.length; at += step) {
      client.write(text.slice(at, at + step));
      await new Promise(setImmediate);
    }
    client.socket.end();
    const replies = [];
    while (replies.at(-1) !== "(closed)") replies.push(/^[^ \r]+/.exec(await client.reply())[0]);
    return replies;
  };
  const property = fc.asyncProperty(
    fc.array(piece, { maxLength: 30, size: "max" }),
    fc.integer({ min: 1, max: 40 }),
    async (pieces, step) => {
      // So that the words of the replies depend on neither ids nor time.
      const text = `pause-tube default 999\r\n${pieces.join("")}`.replace(
        /(job|delete|peek) \d\r/g,
        "$1 0\r",
      );
      const whole = await answersTo(text, Infinity);
      expect(whole).not.toContain("INTERNAL_ERROR");
      expect(await answersTo(text, step)).toEqual(whole);
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 150, endOnFailure: true });
  expect([warnings, (await two.stats("stats"))["current-connections"]]).toEqual([[], "2"]);
});
