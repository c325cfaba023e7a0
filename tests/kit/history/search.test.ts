import fc from "fast-check";
import { Matcher } from "../../../src/kit/queues/match";
import { startWithQueue } from "../../support/emulator";
import { startSqs } from "../../support/sqs";
import { command, SERVICES, startService } from "./support";

const base64 = (text: string) => Buffer.from(text).toString("base64");
const inLines = (text: string, lineEnd: string) => base64(text).replace(/.{1,60}/g, `$&${lineEnd}`);
const sns = (Message: string) => JSON.stringify({ Type: "Notification", TopicArn: "arn:aws:sns:t", Message });
const PADDING = "x".repeat(41);

const FINDABLE = [
  ['{"name":"Caf\\u00E9 \\ud83d\\ude00"}', "CAFÉ 😀"],
  ['{"name":"na\\u00efve"}', "na\\u00efve"],
  ['{"said":"a \\"quoted\\" word"}', 'a "quoted" word'],
  ['{"url":"https:\\/\\/shop\\/cart"}', "https://shop/cart"],
  ['{"note":"first\\nsecond"}', "first second"],
  ['{"order":7,"lines":[1,2]}', '"order": 7,\n  "lines": [\n    1,'],
  ['{"order":8,"lines":[]}', '{  "order": 8,  "lines"'],
  ['{\n  "order" : 9\n}', '"order":9'],
  ["two\n   lines", "two lines"],
  [inLines(`${PADDING} wrapped é one`, "\n"), "wrapped é one"],
  [inLines(`${PADDING} wrapped two`, "\r\n"), "wrapped two"],
  [sns('{"city":"Z\\u00fcrich"}'), '"city": "Zürich"'],
  [sns(inLines(`${PADDING} published`, "\n")), "published"],
  [base64(JSON.stringify({ eventType: "Sold", data: '{"sku":"A-1"}' })), '"sku":"A-1"'],
  [base64(`{"specversion":"1.0","data_base64":"${base64("~~~ cloud").replace("+", "\\u002B")}"}`), "~ cloud"],
];

test.each(SERVICES)("$name: what can be read is found, in the queue and once gone", async (driver) => {
  const { emulator, jobs, finish } = await startService(driver);
  await jobs.send(FINDABLE.map(([text]) => text));
  const expectFound = async (look) => {
    for (const [text, search] of FINDABLE)
      expect([search, (await look(search)).map((one) => one.text)]).toEqual([search, [text]]);
  };
  await expectFound((search) => jobs.messages({ search }));
  await expectFound(async (search) => [await jobs.waitFor({ search })]);
  for (let left = FINDABLE.length; left > 0; left--) await finish();
  await expectFound((search) => emulator.trace(search));
});

test("attributes and groups are found and kept, but do not end a wait", async () => {
  const { emulator, create, send, receive, remove } = await startSqs();
  await create("jobs.fifo");
  const MessageAttributes = {
    customer: { DataType: "String", StringValue: "Acme 42" },
    blob: { DataType: "Binary", BinaryValue: Buffer.from("in the bytes") },
  };
  await send("jobs.fifo", "plain", { MessageGroupId: "north", MessageAttributes });
  const jobs = emulator.queue("jobs.fifo");
  const searches = ["acme", "customer: Acme", "in the bytes", base64("in the bytes"), "NORTH"];
  for (const search of searches) expect(await jobs.messages({ search })).toHaveLength(1);
  expect(await command(emulator, "peek", "jobs.fifo", "--search", "acme")).toContain("plain");
  await expect(jobs.waitFor({ search: "42" }, { timeout: "20ms" })).rejects.toThrow("no such message");
  await remove("jobs.fifo", (await receive("jobs.fifo"))[0]);
  for (const search of searches) {
    expect(await emulator.trace(search)).toMatchObject([
      { group: "north", attributes: { customer: { StringValue: "Acme 42" } } },
    ]);
  }
});

test("a binary job is found by its text, its hexadecimal and its base64", async () => {
  const { emulator, jobs } = await startService(SERVICES[2]);
  const text = Buffer.from("\xff\x00pickled", "latin1").toString("base64");
  await jobs.send({ text, binary: true });
  await jobs.clear();
  for (const search of ["pickled", "FF 00 70", text])
    expect(await emulator.trace(search)).toMatchObject([{ text, binary: true }]);
});

test("a text that was cut inside its base64 is still searched", async () => {
  const { emulator, jobs } = await startService(SERVICES[1]);
  const long = "é".repeat(9000);
  await jobs.send([inLines(`bare ${long}`, "\n"), sns(base64(`wrapped ${long}`))]);
  await jobs.clear();
  for (const search of ["bare é", "wrapped é"])
    expect(await emulator.trace(search)).toMatchObject([{ truncated: true }]);
});

test("a short search is not found by chance in an id or in base64", async () => {
  const orders = (await startWithQueue()).emulator.queue("orders");
  await orders.send(base64("nothing to see here"));
  const [{ id, text }] = await orders.messages();
  for (const search of [id.slice(12, 15), text.slice(3, 6)]) {
    expect(await orders.messages({ search })).toEqual([]);
    await expect(orders.waitFor({ search }, { timeout: "20ms" })).rejects.toThrow("no such message");
  }
  expect(await orders.messages({ search: id.slice(-12) })).toHaveLength(1);
});

test("a fault rule's text is found through the same encodings, and keeps its spaces", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ text: "café 4 ", error: "ServerBusy" });
  await expect(queue.sendMessage(base64('{"name":"caf\\u00e9 4 you"}'))).rejects.toThrow();
  await queue.sendMessage('{"name":"caf\\u00e9 42"}');
});

test("any piece of indented JSON is found in the compact form, and is what is marked", () => {
  const withoutSpace = (text: string) => text.replace(/\s/g, "").toLowerCase();
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.nat(), fc.nat(), (value, from, length) => {
      const indented = JSON.stringify(value, undefined, 2);
      const piece = indented
        .slice(from % indented.length)
        .slice(0, length % 60)
        .trim();
      fc.pre(piece !== "");
      const match = new Matcher(piece).matchIn({ id: "", text: JSON.stringify(value) });
      expect(withoutSpace(match.found)).toBe(withoutSpace(piece));
    }),
    { numRuns: 2000, seed: 1 },
  );
});
