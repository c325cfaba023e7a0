import fs from "node:fs";
import path from "node:path";
import { peekTexts, start, startWithQueue, temporaryFolder } from "../support/emulator";
import { DEV_KEY } from "../support/raw";
import { bodies, startSqs } from "../support/sqs";

function fileOf(name: string, content: string) {
  const file = path.join(temporaryFolder(), name);
  fs.writeFileSync(file, content);
  return file;
}

test.each([
  ['["a",\n  // "b",\n "c"]', "line 2, column 3: JSON has no comments"],
  ['[\n{"json": True}]', 'line 2, column 10: JSON needs a value here, not "True"'],
  ['["a",\n]', "line 2, column 1: JSON allows no comma"],
  ['[{"json": {"a": 1,\n"a": 2}}]', 'line 2, column 1: the key "a" is there twice'],
  ['[\n"C:\\orders"]', "line 2, column 1: this string has"],
])("the JSON %j is refused with its cause, in files and requests", async (messages, cause) => {
  const { emulator } = await start();
  const body = `\ufeff{"queues": {"orders": {"messages": ${messages}}}}`;
  for (const name of ["seed.JSON", "seed.txt"])
    await expect(emulator.seed(fileOf(name, body))).rejects.toThrow(cause);
  const response = await fetch(new URL("/_api/seed", emulator.url), { method: "POST", body });
  expect((await response.json()).error.message).toContain(cause);
});

test("YAML's booleans and nulls are values inside json, and text elsewhere", async () => {
  const messages =
    "[null, {json: {a: False, b: ~, c: , d: 'no', e: Null}}, {text: True, base64: True}, {json: null}]";
  const { queue, emulator } = await start({
    seed: fileOf("s.yml", `queues: {other: ~, orders: {messages: ${messages}}}`),
  });
  expect(await peekTexts(queue)).toEqual([
    "null",
    '{"a":false,"b":null,"c":null,"d":"no","e":null}',
    btoa("True"),
    "null",
  ]);
  await expect(
    emulator.seed(fileOf("s.yml", "queues: {orders: {messages: [json: {paid: no}]}}")),
  ).rejects.toThrow("messages[0].json.paid: no is a boolean in YAML 1.1");
});

test("a list of names, and a plain string as an attribute", async () => {
  const sqs = { queues: { jobs: { messages: [{ text: "a", attributes: { kind: "greeting" } }] } } };
  const { emulator, receive } = await startSqs({ seed: { queues: ["orders", "orders-poison"], sqs } });
  expect((await emulator.queues()).map(({ name }) => name)).toEqual(["orders", "orders-poison", "jobs"]);
  const [message] = await receive("jobs", { MessageAttributeNames: ["All"] });
  expect(message.MessageAttributes).toEqual({ kind: { DataType: "String", StringValue: "greeting" } });
});

test.each([
  { queues: { orders: { messages: [{ text: "a", delay: "30m", age: "30m", ttl: "1h" }] } } },
  { sqs: { queues: { orders: { messages: [{ text: "a", delay: "2d", age: "3d" }] } } } },
])("a delay that outlasts the life is refused (case %#)", async (seed) => {
  await expect(startSqs({ seed })).rejects.toThrow("messages[0].delay: it would expire before it appears");
});

test("an export keeps the order of delivery, and imports though a lease outlasts the life", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.queue("orders").send([{ text: "doomed", ttl: "1h" }, "lapsed", "waiting"]);
  await queue.receiveMessages({ visibilityTimeout: 7200 });
  await queue.receiveMessages({ visibilityTimeout: 1 });
  await emulator.clock.advance("2s");
  const copy = await start({ seed: await emulator.export() });
  expect(await peekTexts(copy.queue)).toEqual(["waiting", "lapsed"]);
});

test("an export keeps the turns of FIFO groups", async () => {
  const messages = ["a1", "a2", "b1"].map((text) => ({ text, group: text[0] }));
  const { emulator, receive, remove } = await startSqs({
    seed: { sqs: { queues: { "q.fifo": { messages } } } },
  });
  await remove("q.fifo", (await receive("q.fifo", { MaxNumberOfMessages: 1 }))[0]);
  const copy = await startSqs({ seed: await emulator.export() });
  expect(bodies(await copy.receive("q.fifo"))).toEqual(["b1", "a2"]);
});

test("an Azure account may have the name of the SQS account", async () => {
  const { emulator } = await startSqs({ accounts: [{ name: "000000000000", key: DEV_KEY }] });
  const seed = { queues: { orders: {} }, sqs: { queues: { jobs: {} } } };
  await emulator.seed(seed);
  expect(await emulator.export()).toEqual(seed);
});

test("a plain send obeys the queue's delay, size and deduplication", async () => {
  const { emulator, create, send } = await startSqs();
  await create("slow", { DelaySeconds: "60", MaximumMessageSize: "1024" });
  await emulator.queue("slow").send(["a", { text: "b", delay: "0s" }]);
  expect(await emulator.queue("slow").counts()).toMatchObject({ delayed: 1, ready: 1 });
  await expect(emulator.queue("slow").send("a".repeat(1025))).rejects.toThrow("MaximumMessageSize");

  await create("q.fifo");
  await send("q.fifo", "a", { MessageGroupId: "g" });
  const fifo = emulator.queue("q.fifo");
  expect(await fifo.send(["a", "b", "b"].map((text) => ({ text, group: "g", dequeueCount: 2 })))).toBe(1);
  expect(await fifo.messages()).toMatchObject([{ text: "a" }, { text: "b", dequeueCount: 2 }]);
  await emulator.clock.advance("5m");
  expect(await fifo.send({ text: "a", group: "g" })).toBe(1);
  await expect(fifo.send({ text: "c", group: "g", delay: "1s" })).rejects.toThrow("a delay of its own");
});

const withMessages = (lines: string) =>
  fileOf("s.yaml", `queues:\n  orders:\n    messages:\n${lines.replace(/^/gm, "      ")}\n`);

test.each([
  ["- json: {id:42}", 'messages[0].json.id:42: YAML needs a space after the colon: "id: 42"'],
  ["- json: {a: 1, b: [{name:Ann Lee , c: 2}]}", '"name: Ann Lee"'],
  ['- json: {\n    id:"x" # why\n  }', "a space after the colon"],
  ["- {text:hello}", '"text: hello"'],
  ["- text:hello", '"text: hello"'],
  ["- json:\n    id:42", '"id: 42"'],
  ["- json:\n    customer:\n      id:42\n      age:7", '"id: 42"'],
  ["- json:\n    id:\u00a042", "a space after the colon"],
  ["- json: {note: hello, world}", '"world" has no value'],
  ["- json: {total: 1,000}", '"000" has no value'],
  ["- json: {id=42}", '"id=42" has no value'],
  ["- order #42", 'YAML takes "#42" for a comment'],
])("the YAML %j is refused with its cause", async (lines, cause) => {
  const { emulator } = await start();
  await expect(emulator.seed(withMessages(lines))).rejects.toThrow(cause);
});

test.each([
  ['- json: {"id":42, "a:b": null, c:d: 1, e: , f: e}', '{"id":42,"a:b":null,"c:d":1,"e":null,"f":"e"}'],
  ["- json: {at: 12:30, tags: [env:dev, b]}", '{"at":"12:30","tags":["env:dev","b"]}'],
  ["- json:\n    url:\n      http://a.test\n    key: user:42", '{"url":"http://a.test","key":"user:42"}'],
  ["- json:\n    og:title: a\n    b:\n      'id:42'", '{"og:title":"a","b":"id:42"}'],
  ["- user:42 # 1", "user:42"],
  ["- 'text:a' #1", "text:a"],
])("the YAML %j means what it says", async (lines, text) => {
  expect(await peekTexts((await start({ seed: withMessages(lines) })).queue)).toEqual([text]);
});

test("queues in braces need no values", async () => {
  const { emulator } = await start({ seed: fileOf("s.yaml", "queues: {one, two}") });
  expect((await emulator.queues()).map(({ name }) => name)).toEqual(["one", "two"]);
});

test.each(["\n", "\r\n", "\r"])("an error in JSON has its line where lines end in %j", async (end) => {
  const seed = fileOf("s.json", ["{", "", ' "queues": x}'].join(end));
  await expect(start({ seed })).rejects.toThrow("line 3, column 12");
});
