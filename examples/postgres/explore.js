// Explores both versions of the worker on the PostgreSQL that the PG variables name. run.sh starts one.
const assert = require("node:assert/strict");
const { QueueClient } = require("@azure/storage-queue");
const { Client } = require("pg");
const { explore } = require("queuestone");
const { consume, inTransaction, withoutTransaction } = require("./worker");

const scenario = (admin, handle) => async (emulator) => {
  await admin.query("delete from payments; delete from accounts; insert into accounts values ('ada', 0)");
  await emulator.seed({
    queues: { payments: { messages: [{ json: { id: 1, account: "ada", amount: 5 } }] } },
  });

  emulator.startWorkers(async (worker) => {
    // Made inside the worker, so that a crash closes it and PostgreSQL rolls back.
    const db = new Client();
    await db.connect();
    const queue = new QueueClient(worker.connectionString, "payments", worker.clientOptions);
    await consume(queue, worker.watch("db", db), handle, worker.signal);
    await db.end();
  });
  await emulator.settled();

  const [{ balance }] = (await admin.query("select balance from accounts")).rows;
  assert.equal(balance, 5, `ada has ${balance}, and not 5`);
};

async function main() {
  const admin = new Client();
  await admin.connect();
  try {
    await admin.query(
      "create table payments (id int primary key); create table accounts (name text, balance int)",
    );
    const error = await explore(scenario(admin, withoutTransaction)).catch((thrown) => thrown);
    console.log(`Without a transaction: ${error.message}\n`);
    assert.equal(error.replay, "step:db.query:2:crash");

    const { exhausted, summary } = await explore(scenario(admin, inTransaction));
    console.log(`With one: ${summary}`);
    assert.ok(exhausted);
  } finally {
    await admin.end();
  }
}

main();
