// Usage: npm run soak:kills [-- KILLS]. Kills a loaded server again and again, and after each restart
// compares all that it holds with all that it acknowledged.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { Level } = require("level");
const { dataDirectory } = require("../build/store/folder");
const { ranges } = require("../build/store/rows");
const { AzureClient } = require("./azure-client");
const { ConnectionLost } = require("./connection");
const { repeat, textsOf, withClients } = require("./load");
const { newFolder, startQueuestone } = require("./servers");

const KILLS = Number(process.argv[2] ?? 200);
const WORKERS = 12;
const BULK_MESSAGES = 10_000;
const MAX_STEPS_PER_LIFE = 100_000;
const DAY_SECONDS = 86_400;
const padding = textsOf(200);
const tally = { puts: 0, leases: 0, deletes: 0, wipes: 0, killsInWipe: 0, killsInCollection: 0 };

/** One queue with one client, so that at most one change to it is in doubt when the server dies. */
class Worker {
  /** Text to dequeue count, for the messages that are visible. */
  ready = new Map();
  /** Text to what its Get returned. */
  leased = new Map();
  inDoubt;
  #sent = 0;

  constructor(queue) {
    this.queue = queue;
  }

  async step(client) {
    const dice = Math.random();
    if (this.leased.size > 0 && dice < 0.34) {
      const [message] = this.leased.values();
      this.inDoubt = { deleted: message.text };
      await client.delete(this.queue, message);
      this.leased.delete(message.text);
      tally.deletes++;
    } else if (this.ready.size > 0 && dice < 0.68) {
      this.inDoubt = { leased: true };
      const [message] = await client.get(this.queue, 1, DAY_SECONDS);
      this.#noteLease(message);
      tally.leases++;
    } else {
      const text = `${this.#sent++}-${padding()}`;
      this.inDoubt = { sent: text };
      await client.put(this.queue, text);
      this.ready.set(text, 0);
      tally.puts++;
    }
    this.inDoubt = undefined;
  }

  async verify(client) {
    const { sent, deleted, leased } = this.inDoubt ?? {};
    const count = await client.count(this.queue);
    const expectedCount = this.ready.size + this.leased.size;
    if (sent && count === expectedCount + 1) this.ready.set(sent, 0);
    else if (deleted && count === expectedCount - 1) this.leased.delete(deleted);
    else assert.equal(count, expectedCount, `${this.queue} holds the wrong number of messages`);

    // Ending each lease proves that its receipt was kept. Draining proves that the rest are there.
    const held = [...this.leased.values()];
    await this.#drain(client);
    assert.ok(this.ready.size <= (leased ? 1 : 0), `${this.queue} lost ${this.ready.size} messages`);
    for (const message of held) {
      await client.release(this.queue, message);
      this.ready.set(message.text, message.dequeueCount);
    }
    await this.#drain(client);

    // A Get that was in doubt may hold a message under a receipt that nobody has. Start afresh then.
    if (this.ready.size > 0) {
      assert.ok(leased && this.ready.size === 1, `${this.queue} lost a leased message`);
      await client.clear(this.queue);
      this.ready.clear();
      this.leased.clear();
    }
    this.inDoubt = undefined;
  }

  async #drain(client) {
    for (let batch; (batch = await client.get(this.queue, 32, DAY_SECONDS)).length > 0;) {
      for (const message of batch) this.#noteLease(message);
    }
  }

  #noteLease(message) {
    assert.ok(
      this.ready.has(message.text),
      `${this.queue} delivered a message that was deleted, leased or never sent`,
    );
    assert.equal(message.dequeueCount, this.ready.get(message.text) + 1);
    this.ready.delete(message.text);
    this.leased.set(message.text, message);
  }
}

/** Fills a queue, then clears or deletes it, and kills the server at a chosen stage of that. */
async function wipeAndKill(server, life) {
  const isDelete = life % 4 === 0;
  await repeat(server, 1, (client) => client.createQueue("bulk"));
  await repeat(server, BULK_MESSAGES, (client) => client.put("bulk", padding()));
  const client = new AzureClient(server.port);
  await client.count("bulk");
  let isAcknowledged = false;
  const wipe = (isDelete ? client.deleteQueue("bulk") : client.clear("bulk")).then(
    () => (isAcknowledged = true),
    rethrowUnlessKilled,
  );
  // The collector starts within a second, and then has thousands of rows to delete.
  await sleep(life % 6 === 0 ? Math.random() * 3 : Math.random() * 1200);
  await Promise.all([server.stop(), wipe]);
  tally.wipes++;
  if (!isAcknowledged) tally.killsInWipe++;
  const wiped = isDelete ? undefined : 0;
  return isAcknowledged ? [wiped] : [wiped, BULK_MESSAGES];
}

/** Looks at a copy, so that recovering from the kill is left to the server. State rows are collected first. */
async function wasCollecting(folder) {
  const copy = newFolder();
  fs.cpSync(dataDirectory(folder), copy, { recursive: true });
  const database = new Level(copy);
  let isPartlyCollected = false;
  for (const generation of await database.values(ranges.retired).all()) {
    const [states, bodies] = await Promise.all(
      ranges.ofGeneration(Number(generation)).map((range) => database.keys(range).all()),
    );
    isPartlyCollected ||= states.length < bodies.length;
  }
  await database.close();
  fs.rmSync(copy, { recursive: true });
  return isPartlyCollected;
}

function rethrowUnlessKilled(error) {
  if (!(error instanceof ConnectionLost)) throw error;
}

async function main() {
  const folder = newFolder();
  const workers = Array.from({ length: WORKERS }, (_, index) => new Worker(`worker-${index}`));
  let allowedBulkCounts = [undefined];
  for (let life = 0; ; life++) {
    const server = { ...(await startQueuestone({ folder })), Client: AzureClient };
    await withClients(server, WORKERS, async (client, index) => {
      if (life === 0) await client.createQueue(workers[index].queue);
      await workers[index].verify(client);
    });
    await repeat(server, 1, async (client) => {
      const count = await client.count("bulk");
      assert.ok(allowedBulkCounts.includes(count), `a wiped queue holds ${count} messages`);
      if (count) await client.clear("bulk");
      allowedBulkCounts = [count && 0];
    });
    if (life === KILLS) return server.stop();

    const load = withClients(server, WORKERS, async (client, index) => {
      try {
        for (let step = 0; step < MAX_STEPS_PER_LIFE; step++) await workers[index].step(client);
      } catch (error) {
        rethrowUnlessKilled(error);
      }
    });
    if (life % 2 === 0) allowedBulkCounts = await wipeAndKill(server, life);
    else await sleep(50 + Math.random() * 1200).then(() => server.stop());
    await load;
    if (await wasCollecting(folder)) tally.killsInCollection++;
    if ((life + 1) % 20 === 0) console.log(`${life + 1} kills`);
  }
}

main().then(() => console.log(`Nothing acknowledged was lost in ${KILLS} kills.`, tally));
