import fs from "node:fs";
import path from "node:path";
import { startBin } from "../support/bin";
import { peekTexts, receiveOne, start, temporaryFolder } from "../support/emulator";
import { DEV_KEY } from "../support/raw";

function fileOf(content: string | Buffer) {
  const file = path.join(temporaryFolder(), "seed.yaml");
  fs.writeFileSync(file, content);
  return file;
}

const SEED = {
  queues: {
    empty: {},
    orders: {
      metadata: { Team: "café" },
      policies: [{ id: "readers", expiry: "2040-01-01T00:00:00.0000000Z", permissions: "r" }],
      messages: [
        { text: "crème\nbrûlée", age: "1h", dequeueCount: 4 },
        { text: "later", delay: "5m", ttl: "never" },
      ],
    },
  },
};
const YAML = `# Orders
queues:
  empty:
  orders:
    metadata: { Team: café }
    policies:
      - { id: readers, expiry: 2040-01-01, permissions: r }
    messages:
      - text: |-
          crème
          brûlée
        age: 1h
        dequeueCount: 4
      - { text: later, delay: 5m, ttl: never }
`;

async function exported(seed, options = {}) {
  const { emulator } = await start(options);
  await emulator.clock.freeze();
  await emulator.seed(seed);
  return emulator.export();
}

test("a seed is what the SDK then finds", async () => {
  const { emulator, queue } = await start({ seed: SEED });
  await emulator.seed({ queues: { orders: { messages: ["short", { json: { id: 1 }, base64: true }] } } });
  expect((await queue.getProperties()).metadata).toEqual({ team: "café" });
  expect((await queue.getAccessPolicy()).signedIdentifiers).toMatchObject([{ id: "readers" }]);
  const message = await receiveOne(queue);
  expect(message).toMatchObject({ messageText: "crème\nbrûlée", dequeueCount: 5 });
  expect(Math.round((Date.now() - message.insertedOn.getTime()) / 60_000)).toBe(60);
  expect(await peekTexts(queue)).toEqual(["short", btoa('{"id":1}')]);
});

test("an export is the seed that it came from", async () => {
  const accounts = ["first", "second"].map((name) => ({ name, key: DEV_KEY }));
  const seed = { ...SEED, accounts: { second: SEED } };
  expect(await exported(seed, { accounts })).toEqual(seed);
});

describe.each([
  ["YAML", YAML],
  ["JSON", JSON.stringify(SEED, undefined, "\t")],
])("a %s file", (_, text) => {
  test.each([
    ["as it is", text],
    ["with a BOM", `\ufeff${text}`],
    ["with CRLF", text.replaceAll("\n", "\r\n")],
  ])("%s gives the same queues", async (_, content) => {
    expect(await exported(fileOf(content))).toEqual(SEED);
  });

  test.each(["latin1", "utf16le"] as const)("in %s is refused with the cause", async (encoding) => {
    await expect(exported(fileOf(Buffer.from(text, encoding)))).rejects.toThrow("it is not UTF-8");
  });
});

test("text that YAML could take for something else stays as it was typed", async () => {
  const typed = [
    "007",
    "1.10",
    "0x1F",
    "1e3",
    "-0",
    "42",
    "no",
    "True",
    "true",
    "~",
    "2026-01-01",
    "12:30",
    ".inf",
    "12345678901234567890",
  ];
  const messages = typed.map((text) => `${text}, { text: ${text} }`).join(", ");
  const payload = "{ json: { zip: 007, price: 1.10, id: 12345678901234567890, ok: true, none: null } }";
  const { queues } = await exported(
    fileOf(`queues:\n  007:\n    metadata: { v: 1.10 }\n    messages: [${messages}, ${payload}]`),
  );
  expect(queues["007"]).toEqual({
    metadata: { v: "1.10" },
    messages: [
      ...typed.flatMap((text) => [text, text]),
      '{"zip":"007","price":1.10,"id":12345678901234567890,"ok":true,"none":null}',
    ].map((text) => ({ text })),
  });
});

test.each([
  [
    { messages: ["a", { txt: "b" }] },
    "queues.bad.messages[1].txt: there is no such field. The fields are text, json",
  ],
  [
    { messages: [{ text: "a", delay: 30 }] },
    "queues.bad.messages[0].delay: it must be a duration with its unit",
  ],
  [{ messages: [{ text: "a", delay: "soon" }] }, 'queues.bad.messages[0].delay: "soon" is not a duration'],
  [
    { messages: [{ text: { id: 1 } }] },
    'queues.bad.messages[0].text: it must be text. Put it in quotes, or use "json"',
  ],
  [{ messages: [{ text: "a", json: 1 }] }, "exactly one of"],
  [{ messages: [null] }, "queues.bad.messages[0]: it must be text"],
  [{ messages: ["\u0001"] }, "queues.bad.messages[0]: the text has U+0001"],
  [{ messages: ["a".repeat(65_537)] }, "65537 bytes"],
  [{ messages: [{ text: "a", age: "7d" }] }, "it would have expired"],
  [{ metadata: { "a-b": "c" } }, "queues.bad.metadata: The metadata name"],
  [{ metadata: { a: "b\r\nx: y" } }, "cannot be carried by an HTTP header"],
  [{ policies: [{ id: "p", permissions: "w" }] }, "queues.bad.policies: "],
  [{ policies: [{ id: "\u0001" }] }, "queues.bad.policies: "],
  [{ tags: {} }, "queues.bad.tags: it is for SQS"],
])("case %# names its place, and nothing is applied", async (bad, message) => {
  const { emulator } = await start();
  await expect(emulator.seed({ queues: { good: { messages: ["a"] }, bad } })).rejects.toThrow(message);
  expect(await emulator.queues()).toEqual([]);
});

test.each([
  ["queues:\n  a: 1\n  a: 2\n", "seed.yaml: line 3, column 3: duplicated mapping key"],
  ["queues:\n  Orders:\n", "seed.yaml: queues.Orders: A queue name has lower-case"],
  ["orders:\n  messages: []\n", "orders: there is no such field"],
  ["queues:\n  orders:\n    policies: [{ name: a }]\n", "policies[0].name: there is no such field"],
  ["accounts: { nobody: { queues: {} } }", 'accounts.nobody.queues: There is no account named "nobody"'],
  ["", "it must be a JSON or YAML object"],
  ["a: &a [*a]", "nested more than"],
  [
    Array.from({ length: 12 }, (_, i) => `k${i}: &a${i} [${i ? Array(9).fill(`*a${i - 1}`) : 1}]`).join("\n"),
    "its aliases",
  ],
])("the file %j stops the start", async (content, message) => {
  await expect(start({ seed: fileOf(content) })).rejects.toThrow(message);
});

test("starting twice with a seed neither duplicates nor destroys", async () => {
  const options = {
    location: temporaryFolder(),
    seed: { queues: { orders: { metadata: { from: "seed" }, messages: ["seeded"] } } },
  };
  const first = await start(options);
  await first.queue.sendMessage("mine");
  await first.queue.setMetadata({ from: "me" });
  await first.emulator.stop();
  const { queue } = await start(options);
  expect([await peekTexts(queue), (await queue.getProperties()).metadata]).toEqual([
    ["seeded", "mine"],
    { from: "me" },
  ]);
});

describe("a seed that is edited between two starts", () => {
  const seedWith = (value: number, messages: string[]) => ({
    queues: { orders: { metadata: { value: String(value) }, messages } },
    sqs: { queues: { jobs: { attributes: { VisibilityTimeout: String(value) }, messages } } },
    ironmq: { queues: { tasks: { settings: { message_timeout: value }, messages } } },
  });

  test("gives each protocol's queues its settings, and leaves their messages", async () => {
    const options = { location: temporaryFolder(), sqs: true, ironmq: true };
    await (await start({ ...options, seed: seedWith(40, ["old"]) })).emulator.stop();
    await (await start({ ...options, seed: seedWith(50, ["new"]) })).emulator.stop();
    const { emulator } = await start(options);
    expect(await emulator.export()).toMatchObject(seedWith(50, [{ text: "old" }] as never));
  });

  test("is told from one that is not, even after the queue is cleared", async () => {
    const options = {
      location: temporaryFolder(),
      seed: { queues: { orders: { metadata: { by: "seed" } } } },
    };
    const first = await start(options);
    await first.queue.setMetadata({ by: "me" });
    await first.queue.clearMessages();
    await first.emulator.stop();
    expect((await (await start(options)).queue.getProperties()).metadata).toEqual({ by: "me" });
  });

  test("takes a setting away", async () => {
    const location = temporaryFolder();
    const options = { location, sqs: true, ironmq: true };
    await (await start({ ...options, seed: seedWith(40, []) })).emulator.stop();
    const seed = fileOf("queues: [orders]\nsqs: {queues: [jobs]}");
    const bin = await startBin(["--location", location, "--sqs-port", "0", "--seed", seed]);
    expect((await bin.queue.getProperties()).metadata).toEqual({});
    const { stdout, stderr } = await bin.kill("SIGTERM");
    expect(stdout).toContain("2 given new settings");
    expect(stderr).toBe("");
  });
});
