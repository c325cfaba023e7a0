import {
  AnonymousCredential,
  QueueClient,
  QueueServiceClient,
  StorageSharedKeyCredential,
} from "@azure/storage-queue";
import { afterThisTest, start } from "../support/emulator";
import { appWith, base64, onOrders, runApp, startFunctions, writeApp } from "./support";

const KEY = `${"k".repeat(86)}==`;
const MARKED_KEY = `${"m".repeat(76)}+AStabcdef==`;
const REAL = `DefaultEndpointsProtocol=https;AccountName=real;AccountKey=${KEY};EndpointSuffix=core.windows.net`;
const SAS = "sv=2022-11-02&ss=q&sig=secret";

function setVariable(name: string, value: string) {
  process.env[name] = value;
  afterThisTest(() => delete process.env[name]);
}

/** What the app's first file finds in process.env. */
async function environmentWith(Values: object, more = {}, options = {}) {
  let env: Record<string, string>;
  const started = await runApp((library) => ((env = { ...process.env }), onOrders(jest.fn())(library)), {
    files: { "local.settings.json": { Values, ...more } },
    options,
  });
  return { ...started, env };
}

test("no form of a real account's secret reaches the app, and each leads to the emulator", async () => {
  setVariable("FROM_SHELL", REAL);
  const { env, emulator } = await environmentWith(
    {
      AzureWebJobsStorage: REAL,
      Lower: ` ${REAL.replace("AccountName", "accountname")}`,
      Development: "UseDevelopmentStorage=true",
      WithSas: `QueueEndpoint=https://real.queue.core.windows.net;SharedAccessSignature=${SAS}`,
      QueueUrl: `https://real.queue.core.windows.net/orders?${SAS}`,
      Token: `?${SAS}`,
      Id__queueServiceUri: "https://queues.example.com",
      Id__accountName: "real",
      BlobUrl: `https://real.blob.core.windows.net/box?${SAS}`,
      Bare: KEY,
      Marked: MARKED_KEY,
      STORAGE_KEY: `${"s".repeat(86)}==`,
    },
    { ConnectionStrings: { Section: REAL } },
    { settings: { FromTest: REAL } },
  );
  expect(JSON.stringify(env)).not.toMatch(/kkkk|mmmm|ssss|sig=secret|core\.windows\.net|example\.com/);
  const strings = [
    "AzureWebJobsStorage",
    "Lower",
    "Development",
    "WithSas",
    "FROM_SHELL",
    "FromTest",
    "ConnectionStrings:Section",
  ];
  const byKey = (key: string) =>
    new QueueServiceClient(env.Id__queueServiceUri, new StorageSharedKeyCredential(env.Id__accountName, key));
  const clients = [
    ...strings.map((name) => new QueueClient(env[name], "orders")),
    new QueueClient(env.QueueUrl, new AnonymousCredential()),
    new QueueClient(`${env.Id__queueServiceUri}/orders${env.Token}`),
    ...[env.Bare, env.Marked, env.STORAGE_KEY].map((key) => byKey(key).getQueueClient("orders")),
  ];
  for (const client of clients) expect(client.url.startsWith(emulator.url)).toBe(true);
  for (const client of clients) await client.getProperties();
  expect(env.BlobUrl.startsWith(`${emulator.url}-blob/box?`)).toBe(true);
});

test("a secret inside a longer value does not reach the app either, and the value keeps its form", async () => {
  const url = (name: string) => `https://${name}.queue.core.windows.net/orders?spr=https,http&${SAS}`;
  const { env, emulator } = await environmentWith({
    Json: JSON.stringify({ shops: [{ connection: REAL }], size: 1 }),
    List: `${url("one")},${url("two")}`,
    Quoted: `"${url("real")}"`,
    Routed: `https://real-microsoftrouting.blob.core.windows.net/?${SAS}`,
    Domain: `https://files.example.com/box?${SAS}`,
    SignatureFirst: "sig=secret&sv=2022-11-02",
    Part: `SharedAccessSignature=${SAS}`,
    ACCOUNT_KEY: `${"s".repeat(86)}==`,
  });
  expect(JSON.stringify(env)).not.toMatch(/kkkk|ssss|sig=secret|core\.windows\.net/);
  expect(JSON.parse(env.Json)).toEqual({ shops: [{ connection: env.AzureWebJobsStorage }], size: 1 });
  const orders = `${emulator.url}/orders?${env.SignatureFirst}`;
  expect(env).toMatchObject({
    List: `${orders},${orders}`,
    Quoted: `"${orders}"`,
    Part: `SharedAccessSignature=${env.SignatureFirst}`,
  });
});

test("a bare key is known by a connection string that comes later, and becomes that account's", async () => {
  afterThisTest(() => ["BARE", "LATER"].forEach((name) => delete process.env[name]));
  let env: Record<string, string>;
  const { emulator } = await start({
    accounts: [
      { name: "first", key: "a2V5" },
      { name: "real", key: "b3RoZXI=" },
    ],
  });
  const register = (library) => {
    env = { ...Object.assign(process.env, { BARE: KEY, LATER: REAL }) };
    onOrders(jest.fn())(library);
  };
  await startFunctions(appWith(register), emulator);
  expect(env.LATER).toContain(`AccountName=real;AccountKey=${env.BARE};`);
});

test("other services' settings are left alone", async () => {
  const values = {
    Cosmos: `AccountEndpoint=https://db.example.com:443/;AccountKey=${"c".repeat(86)}==;`,
    COSMOS_KEY: `${"c".repeat(86)}==`,
    Bus: "Endpoint=sb://bus.example.com/;SharedAccessKeyName=a;SharedAccessKey=b",
    Url: "https://example.com/?sv=1.0&sig=1",
    Json: '{ "id": 12345678901234567890 }',
  };
  expect((await environmentWith({ ...values, Count: 3, On: true })).env).toMatchObject({
    ...values,
    Count: "3",
    On: "true",
  });
});

test("the test's settings win over the environment, and that over the file; all go when the app stops", async () => {
  setVariable("A", "shell");
  setVariable("B", "shell");
  const before = process.env;
  const { env, app } = await environmentWith(
    { A: "file", B: "file", C: "file" },
    {},
    { settings: { A: "test" } },
  );
  expect(env).toMatchObject({ A: "test", B: "shell", C: "file" });
  await app.stop();
  expect(process.env).toBe(before);
  expect([process.env.A, process.env.C, process.env.AzureWebJobsStorage]).toEqual([
    "shell",
    undefined,
    undefined,
  ]);
});

test("a connection that the app sets itself, as dotenv does, leads to the emulator too", async () => {
  afterThisTest(() => delete process.env.LATER);
  let seen: string;
  const { emulator } = await runApp((library) => {
    process.env.LATER = REAL;
    seen = process.env.LATER;
    onOrders(jest.fn())(library);
  });
  expect(seen).toContain(`QueueEndpoint=${emulator.url};`);
});

test("a process.env that the test saved while an app ran can be put back after it", async () => {
  const before = process.env;
  afterThisTest(() => (process.env = before));
  setVariable("COSMOS_KEY", KEY);
  const { app } = await environmentWith({ A: "first" });
  const saved = process.env;
  await app.stop();
  process.env = saved;
  await environmentWith({ A: "second" });
  expect((await environmentWith({ A: "third" })).env).toMatchObject({ A: "third", COSMOS_KEY: KEY });
});

test("two apps at once each see their own emulator, even after a wait", async () => {
  const forward = onOrders(async (text) => {
    await new Promise((resolve) => setTimeout(resolve, 5));
    const queue = new QueueClient(process.env.AzureWebJobsStorage, "out");
    await queue.create();
    await queue.sendMessage(base64(text));
  });
  const both = await Promise.all(["a", "b"].map((text) => runApp(forward, { messages: [text] })));
  await Promise.all(both.map(({ emulator }) => emulator.settled()));
  expect(await Promise.all(both.map(({ textsIn }) => textsIn("out")))).toEqual([["a"], ["b"]]);
});

test.each([
  ["Shop", { AzureWebJobsShop: REAL }],
  ["Shop", { shop: REAL }],
  ["%WHICH%", { WHICH: "Shop", Shop: REAL }],
  ["Shop", { Shop__queueServiceUri: "https://real.queue.core.windows.net" }],
  ["Shop", { Shop__accountName: "real" }],
])(
  "the connection %s with %j reaches the emulator's account of the same name",
  async (connection, settings) => {
    const handler = jest.fn();
    const accounts = ["first", "real"].map((name) => ({ name, key: "a2V5" }));
    const { emulator } = await start({ accounts, https: true });
    await emulator.seed({ accounts: { real: { queues: { orders: { messages: [base64("a")] } } } } });
    await startFunctions(appWith(onOrders(handler, () => ({ connection }))), emulator, { settings });
    await emulator.settled();
    expect(handler).toHaveBeenCalledTimes(1);
  },
);

test("two accounts' queues of one name, which become one, are pointed out", async () => {
  const { app } = await runApp(
    onOrders(jest.fn(), ({ output }) => ({
      return: output.storageQueue({ queueName: "orders", connection: "B" }),
    })),
    { options: { settings: { AzureWebJobsStorage: "UseDevelopmentStorage=true", B: REAL } } },
  );
  expect(app.logs).toMatchObject([{ level: "warning", text: expect.stringContaining("two accounts") }]);
});

test.each([
  [
    "comments, a trailing comma, a BOM and any case",
    '\ufeff// c\r\n{"Extensions":{"Queues":{"MaxDequeueCount":"2",/* c */}}}',
    {},
  ],
  ["a setting", "{}", { AzureFunctionsJobHost__extensions__queues__maxDequeueCount: 2 }],
])("host.json can have %s", async (_, text, settings) => {
  const handler = jest.fn(() => Promise.reject(new Error("no")));
  const given = { messages: ["a"], files: { "host.json": text }, options: { settings } };
  await (await runApp(onOrders(handler), given)).emulator.settled();
  expect(handler).toHaveBeenCalledTimes(2);
});

const queues = (settings: object) => ({ "host.json": { extensions: { queues: settings } } });
test.each([
  [
    queues({ batchSize: 33 }),
    "In host.json, extensions.queues.batchSize must be a whole number from 1 to 32, not 33.",
  ],
  [queues({ maxDequeueCount: 0 }), "maxDequeueCount must be a whole number from 1"],
  [queues({ visibilityTimeout: "30s" }), 'such as "00:00:30"'],
  [queues({ visibilityTimeout: 30 }), "up to 7 days"],
  [queues({ messageEncoding: "utf8" }), '"base64" or "none"'],
  [{ "host.json": { functionTimeout: "00:00:00" } }, "functionTimeout must be"],
  [{ "host.json": "[]" }, "must hold a JSON object"],
  [
    { "local.settings.json": `{\n"Values": { "A": "${REAL}" "B": 1 } }` },
    /^(?!.*kkkk).*not JSON: comma expected in line 2\.$/,
  ],
  [{ "local.settings.json": Buffer.from("\ufeff{}", "utf16le") }, "is not UTF-8"],
  [{ "local.settings.json": { IsEncrypted: true } }, "func settings decrypt"],
  [{ "local.settings.json": { Values: { A: { B: 1 } } } }, '"A__name"'],
  [{ "package.json": {} }, 'has no "main"'],
  [{ "package.json": { main: "dist/*.js" } }, "build it first"],
  [{ "index.js": "" }, /registered no function when index.js ran\. Check that "main"/],
  [{ "index.js": "", "old/function.json": {} }, "model v3"],
  [{ "index.js": 'throw new Error("boom")' }, 'Worker was unable to load entry point "index.js": boom'],
  [
    { "index.js": 'for (const n of "aA") require("@azure/functions").app.get(n, () => {})' },
    'id "A" has already been',
  ],
])("%j is refused with its cause", async (files, message) => {
  const { emulator } = await start();
  const before = process.env;
  await expect(startFunctions(writeApp({ "index.js": "", ...files }), emulator)).rejects.toThrow(message);
  expect(process.env).toBe(before);
  expect(await emulator.findings()).toEqual([]);
});

test("an appStart hook that always throws is named", async () => {
  const register = (library) => {
    library.app.hook.appStart(() => JSON.parse("{"));
    onOrders(jest.fn())(library);
  };
  await expect(runApp(register)).rejects.toThrow(/could not start: An appStart hook failed: .*JSON/);
});

test("wrong arguments are refused with their cause", async () => {
  const { emulator } = await start();
  const folder = appWith(onOrders(jest.fn()));
  await expect(startFunctions(`${folder}/none`, emulator)).rejects.toThrow("There is no package.json in");
  await expect(startFunctions(folder, undefined)).rejects.toThrow("needs an emulator or a worker");
  await expect(startFunctions(emulator as never, folder as never)).rejects.toThrow("folder first");
  await expect(startFunctions(folder, emulator, { setting: {} } as never)).rejects.toThrow(
    'no option "setting"',
  );
  await expect(startFunctions(folder, emulator, { modules: { "db.js": {} } })).rejects.toThrow(
    '"db.js" is no file',
  );
});
