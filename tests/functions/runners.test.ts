// One suite, in each test runner and for each kind of module, against the built package.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { writeApp } from "./support";

const ROOT = path.join(__dirname, "../..");
const JEST = [
  path.join(ROOT, "node_modules/jest/bin/jest.js"),
  "--config",
  '{"transform":{},"testRegex":"suite.[cm]js$"}',
];
const VITEST = [
  path.join(ROOT, "node_modules/vitest/vitest.mjs"),
  "run",
  "--no-cache",
  "--config",
  "vitest.config.mjs",
];

/** The sources are written as ES modules, in a form that these few rules turn into CommonJS. */
function asCommonJs(source: string) {
  return source
    .replace(/^import (?:\* as )?(.*) from (".*");/gm, "const $1 = require($2);")
    .replace(/^export const (\w+) =/gm, "const $1 = exports.$1 =")
    .replace(/await import\(/g, "require(");
}

const APP = {
  "src/client.js": `import { QueueClient } from "@azure/storage-queue";
export const connect = (name) => new QueueClient(process.env.AzureWebJobsStorage ?? "UseDevelopmentStorage=true", name);
export const client = connect("out");`,
  "src/late.js": `import { QueueClient } from "@azure/storage-queue";
export const client = new QueueClient(process.env.AzureWebJobsStorage, "out");`,
  "src/db.js": `export const db = { name: () => "real" };`,
  "src/prices.js": `export const price = () => "real";`,
  "src/functions/process.js": `import { app } from "@azure/functions";
import { client } from "../client.js";
import { db } from "../db.js";
import { price } from "../prices.js";
let count = 0;
app.storageQueue("process", { queueName: "orders", async handler(text) {
  const sender = text === "late" ? (await import("../late.js")).client : client;
  await sender.sendMessage([++count, db.name(), price()].join());
} });`,
  "src/index.js": `import { app } from "@azure/functions";
app.setup({ enableHttpStream: true });
app.get("web", () => ({ body: "ok" }));`,
};

const HELPER = `import assert from "node:assert";
import { startEmulator } from "queuestone";
import { startFunctions } from "queuestone/functions";
export const check = async (expected, options, text = "a", afterStart = () => {}) => {
  const emulator = await startEmulator();
  try {
    const app = await startFunctions(".", emulator, options);
    afterStart();
    await emulator.seed({ queues: { out: {}, orders: { messages: [btoa(text)] } } });
    await emulator.settled({ timeout: "1m" });
    assert.equal((await emulator.queue("out").messages()).map(({ text }) => text).join(), expected);
    assert.equal((await app.invoke("web")).body, "ok");
  } finally {
    await emulator.stop();
  }
};`;

const COMMON = `
test("a client at the top of a file reaches each test's emulator, and memory starts anew", async () => {
  await check("1,real,PRICE");
  await check("1,real,PRICE");
}, 100000);
test("a file can be replaced, for one start", async () => {
  await check("1,fake,PRICE", { modules: { "./src/db.js": { db: { name: () => "fake" } } } });
  await check("1,real,PRICE");
}, 100000);`;
const LATE = `
test("so does a client in a file that a handler loads", async () => {
  await check("1,real,PRICE", {}, "late");
  await check("1,real,PRICE", {}, "late");
}, 100000);`;
const spying = (runner: string) => `
test("a spy on a module that the test imported is kept", async () => {
  const spy = ${runner}.spyOn(db, "name").mockReturnValue("spied");
  await check("1,spied,PRICE");
  spy.mockRestore();
  await check("1,real,PRICE");
  const late = check("", {}, "a", () => ${runner}.spyOn(db, "name"));
  await expect(late).rejects.toThrow("after the app had loaded");
}, 100000);`;

const CHECK = 'import { check } from "./helper.js";\n';
const HANDLER = 'import * as handler from "./src/functions/process.js";\n';
const DB = 'import { db } from "./src/db.js";\n';
const NODE_TEST =
  "let last; const test = (_, body) => (last = Promise.resolve(last).then(body).then(() => console.log('passed')));\n";
const VI = 'import { expect, test, vi } from "vitest";\n';
const REQUIRE =
  'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);\n';

interface Case {
  isModule: boolean;
  command: string[];
  file: string;
  suite: string;
  price?: string;
}

const CASES: Record<string, Case> = {
  "Node, CommonJS, with a handler's file required first": {
    isModule: false,
    command: ["suite.cjs"],
    file: "suite.cjs",
    suite: asCommonJs(HANDLER + CHECK) + NODE_TEST + COMMON + LATE,
  },
  "Node, ES modules": {
    isModule: true,
    command: ["suite.mjs"],
    file: "suite.mjs",
    suite: CHECK + HANDLER + NODE_TEST + COMMON + LATE,
  },
  "Jest, CommonJS, with a mock and a handler's file required first": {
    isModule: false,
    command: JEST,
    file: "suite.cjs",
    suite:
      'jest.mock("./src/prices.js", () => ({ price: () => "mocked" }));\n' +
      asCommonJs(HANDLER + CHECK + DB) +
      COMMON +
      LATE +
      spying("jest"),
    price: "mocked",
  },
  "Jest, ES modules, with --experimental-vm-modules": {
    isModule: true,
    command: ["--experimental-vm-modules", ...JEST],
    file: "suite.mjs",
    suite: 'import { jest } from "@jest/globals";' + CHECK + DB + COMMON + LATE + spying("jest"),
  },
  "Jest, ES modules, without that flag": {
    isModule: true,
    command: JEST,
    file: "suite.cjs",
    suite: 'const { check } = require("./helper.cjs");' + COMMON + LATE,
  },
  "Vitest, CommonJS": {
    isModule: false,
    command: VITEST,
    file: "suite.mjs",
    suite: VI + REQUIRE + asCommonJs(CHECK + DB) + COMMON + LATE + spying("vi"),
  },
  ...Object.fromEntries(
    ["forks", "threads"].map((pool) => [
      `Vitest, ES modules, with a mock, in ${pool}`,
      {
        isModule: true,
        command: [...VITEST, "--pool", pool],
        file: "suite.mjs",
        suite:
          VI +
          CHECK +
          DB +
          'vi.mock("./src/prices.js", () => ({ price: () => "mocked" }));' +
          COMMON +
          LATE +
          spying("vi"),
        price: "mocked",
      },
    ]),
  ),
};

function run({ isModule, command, file, suite, price = "real" }: Case) {
  const sources = Object.entries({ ...APP, "helper.js": HELPER });
  const folder = writeApp({
    ...Object.fromEntries(sources.map(([name, source]) => [name, isModule ? source : asCommonJs(source)])),
    "package.json": { type: isModule ? "module" : "commonjs", main: "src/{index.js,functions/*.js}" },
    "helper.cjs": asCommonJs(HELPER),
    "vitest.config.mjs": 'export default { test: { include: ["suite.mjs"] } };',
    [file]: suite.replaceAll("PRICE", price),
  });
  installPackage(folder);
  const options = { cwd: folder, env: { PATH: process.env.PATH, NO_COLOR: "1" } };
  return new Promise<{ hasFailed: boolean; output: string }>((resolve) =>
    execFile(process.execPath, command, options, (error, stdout, stderr) =>
      resolve({ hasFailed: error !== null, output: stdout + stderr }),
    ),
  );
}

/** As a copy, since the runners treat a linked package as the test's own source. */
function installPackage(folder: string) {
  const modules = path.join(folder, "node_modules");
  fs.unlinkSync(modules);
  for (const name of ["dist", "package.json"])
    fs.cpSync(path.join(ROOT, name), path.join(modules, "queuestone", name), { recursive: true });
  for (const name of fs.readdirSync(path.join(ROOT, "node_modules")).filter((name) => !name.startsWith(".")))
    fs.symlinkSync(path.join(ROOT, "node_modules", name), path.join(modules, name), "junction");
}

test.each(Object.entries(CASES))("%s", async (_, given) => {
  const count = given.suite.match(/^test\(/gm).length;
  const passed = new RegExp(`Tests:? +${count} passed|(passed\n){${count}}`);
  expect(await run(given)).toEqual({ hasFailed: false, output: expect.stringMatching(passed) });
});

test("an ES module that registers before the runner is imported leaves no function, and that is explained", async () => {
  const suite = HANDLER + CHECK + NODE_TEST + COMMON;
  expect(await run({ ...CASES["Node, ES modules"], suite })).toEqual({
    hasFailed: true,
    output: expect.stringContaining('imports one of them before "queuestone/functions"'),
  });
});
