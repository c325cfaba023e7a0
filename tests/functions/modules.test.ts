// Which copy of a file an app gets. runners.test.ts has what differs between test runners.
import path from "node:path";
import { start } from "../support/emulator";
import { base64, startFunctions, writeApp } from "./support";

const answering = (expression: string) =>
  `require("@azure/functions").app.get("web", () => ({ body: String(${expression}) }));`;
const DB = 'exports.name = () => "real";';
const load = (folder: string, file: string) => jest.requireActual(path.join(folder, file));

async function answerOf(folder: string, options = {}) {
  const app = await startFunctions(folder, (await start()).emulator, options);
  const { body } = await app.invoke("web");
  await app.stop();
  return body;
}

test("a file that passes on a stand-in's mock does not carry it into the next start", async () => {
  const folder = writeApp({
    "db.js": DB,
    "services.js": 'exports.db = require("./db");',
    "index.js": `const { db } = require("./services"); ${answering("db.name()")}`,
  });
  for (const name of ["one", "two"])
    expect(await answerOf(folder, { modules: { "db.js": { name: jest.fn(() => name) } } })).toBe(name);
  expect(await answerOf(folder)).toBe("real");
});

test("a stand-in that two starts have shared goes with them", async () => {
  const folder = writeApp({ "db.js": DB, "index.js": answering('require("./db").name()') });
  const { emulator } = await start();
  const modules = { "db.js": { name: jest.fn(() => "fake") } };
  await Promise.all([1, 2].map(() => startFunctions(folder, emulator, { modules })));
  await emulator.stop();
  expect(await answerOf(folder)).toBe("real");
});

test("after resetModules, the spy on the test's earlier copy no longer counts", async () => {
  const folder = writeApp({ "db.js": DB, "index.js": answering('require("./db").name()') });
  for (const name of ["one", "two", "real"]) {
    jest.resetModules();
    const db = load(folder, "db.js");
    if (name !== "real") jest.spyOn(db, "name").mockReturnValue(name);
    expect(await answerOf(folder)).toBe(name);
  }
});

test("a spy on the test's copy counts after handlers have loaded their own", async () => {
  const folder = writeApp({ "db.js": DB, "index.js": answering('require("./db").name()') });
  const db = load(folder, "db.js");
  expect(await answerOf(folder)).toBe("real");
  await (await startFunctions(folder, (await start()).emulator)).invoke("web");
  jest.spyOn(db, "name").mockReturnValue("spied");
  expect(await answerOf(folder)).toBe("spied");
});

test("a spy that comes after the start is refused, where the real code would run", async () => {
  const folder = writeApp({
    "db.js": DB,
    "index.js": `const db = require("./db"); ${answering("db.name()")}
      require("@azure/functions").app.storageQueue("process", { queueName: "orders", handler: () => db.name() });`,
  });
  const db = load(folder, "db.js");
  const { emulator } = await start();
  const app = await startFunctions(folder, emulator, { onLog() {} });
  expect((await app.invoke("web")).body).toBe("real");
  jest.spyOn(db, "name");
  const refusal = "The test set a spy on db.js after the app had loaded";
  await expect(app.invoke("web")).rejects.toThrow(refusal);
  await emulator.seed({ queues: { orders: { messages: [base64("a")] } } });
  await expect(emulator.settled()).rejects.toThrow(refusal);
});

test("a workspace's files run again, even if the test or a handler loaded them first", async () => {
  const counter = "let count = 0; module.exports = () => ++count;";
  const root = writeApp({
    "shared/early.js": counter,
    "shared/late.js": counter,
    "app/package.json": { main: "index.js" },
    "app/index.js": `const early = require("../shared/early"); ${answering('[early(), require("../shared/late")()]')}`,
  });
  load(root, "shared/early.js")();
  const folder = path.join(root, "app");
  expect([await answerOf(folder), await answerOf(folder)]).toEqual(["1,1", "1,1"]);
});
