// The runner is tested as it is shipped: how it loads an app depends on which module system loads it.
import fs from "node:fs";
import path from "node:path";
import { startFunctions } from "../../dist/functions";
import { start, temporaryFolder } from "../support/emulator";

export { startFunctions };
export const base64 = (text: string | Buffer) => Buffer.from(text).toString("base64");
const ROOT = path.join(__dirname, "../..");

/** An app in a folder of its own. A file that is not text is written as JSON. */
export function writeApp(files: Record<string, unknown>) {
  const folder = fs.realpathSync(temporaryFolder());
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(folder, "node_modules"), "junction");
  for (const [name, content] of Object.entries({ "package.json": { main: "index.js" }, ...files })) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(
      file,
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return folder;
}

/** An app whose one file calls `register` with the library, so that a test can write its functions in place. */
export function appWith(register: (library) => unknown, files: Record<string, unknown> = {}) {
  const folder = writeApp({
    "index.js": 'globalThis.registerIn[__dirname](require("@azure/functions"));',
    ...files,
  });
  (globalThis.registerIn ??= {})[folder] = register;
  return folder;
}

export async function runApp(
  register: (library) => unknown,
  {
    messages = [] as (string | Buffer)[],
    queues = {},
    host = {},
    files = {},
    options = {},
    begin = start,
  } = {},
) {
  const { emulator, service } = await begin();
  await emulator.seed({ queues: { orders: { messages: messages.map(base64) } } });
  const folder = appWith(register, { "host.json": { extensions: { queues }, ...host }, ...files });
  const app = await startFunctions(folder, emulator, options);
  const bodiesIn = async (name: string) =>
    (await emulator.queue(name).messages()).map(({ text }) => Buffer.from(text, "base64"));
  const textsIn = async (name: string) => (await bodiesIn(name)).map(String);
  const operations = async () => (await emulator.requests()).map(({ operation }) => operation);
  return { emulator, service, app, folder, bodiesIn, textsIn, operations };
}

/** An app with one function, on the queue "orders". */
export const onOrders =
  (handler, more: (library) => object = () => ({})) =>
  (library) =>
    library.app.storageQueue("process", { queueName: "orders", connection: "", handler, ...more(library) });
