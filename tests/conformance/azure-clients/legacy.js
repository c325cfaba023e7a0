// A message's life through two retired Node SDKs. Usage: node legacy.js ENDPOINT
const assert = require("node:assert/strict");
const { DEVELOPMENT_ACCOUNT } = require("../../../build/protocols/azure/accounts");

const { name, key } = DEVELOPMENT_ACCOUNT;
const endpoint = process.argv[2];

async function live(service, version, { id, receipt, text }) {
  const call = (method, ...args) =>
    new Promise((resolve, reject) => {
      service[method](...args, (error, result, response = result) => {
        if (error) reject(error);
        else if (response.headers["x-ms-version"] !== version)
          reject(new Error(`${method} was not in ${version}`));
        else resolve(result);
      });
    });
  const queue = `legacy-${version}`;
  await call("createQueue", queue);
  await call("createMessage", queue, "first <€>");
  const [message] = await call("getMessages", queue);
  assert.equal(message[text], "first <€>");
  await call("updateMessage", queue, message[id], message[receipt], 0, { [text]: "second" });
  const [again] = await call("getMessages", queue);
  assert.equal(again[text], "second");
  await assert.rejects(call("deleteMessage", queue, message[id], message[receipt]), {
    code: "MessageNotFound",
  });
  await call("deleteMessage", queue, again[id], again[receipt]);
  assert.deepEqual(await call("peekMessages", queue), []);
  await call("deleteQueue", queue);
  console.log(`A ${version} client completed a message's life.`);
}

async function main() {
  const camelCase = { id: "messageId", receipt: "popReceipt", text: "messageText" };
  await live(require("azure-storage").createQueueService(name, key, endpoint), "2018-03-28", camelCase);

  const oldest = require("azure-2011").createQueueService(name, key, new URL(endpoint).origin);
  oldest.usePathStyleUri = true;
  await live(oldest, "2011-08-18", { id: "messageid", receipt: "popreceipt", text: "messagetext" });
}

main();
