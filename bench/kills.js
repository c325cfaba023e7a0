// Usage: npm run soak:kills [-- KILLS]. Kills a server under load on every protocol again and again, and after each restart
// compares all that it holds with all that it acknowledged.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { Level } = require("level");
const { dataDirectory } = require("../build/store/folder");
const { numberInKey, ranges } = require("../build/store/rows");
const { AzureClient } = require("./azure-client");
const { ConnectionLost } = require("./connection");
const { repeat, textsOf, withClients } = require("./load");
const { PROTOCOLS, startAll } = require("./protocols");
const { newFolder } = require("./servers");

const KILLS = Number(process.argv[2] ?? 200);
const WORKERS = 12;
/** Enough that collecting them lasts long enough for a kill to meet it. */
const BULK_MESSAGES = 40_000;
/** A shorter run may miss a stage by chance. */
const KILLS_TO_MEET_EVERY_STAGE = 100;
const MAX_STEPS_PER_LIFE = 100_000;
const LEASE_SECONDS = 43_200;
const padding = textsOf(200);
const tally = {
  puts: 0,
  leases: 0,
  deletes: 0,
  wipes: 0,
  reservesUndone: 0,
  killsInWipe: 0,
  killsInCollection: 0,
};

/** One queue with one client, so that at most one change to it is in doubt when the server dies. */
class Worker {
  /** By text, how often each message has been received. */
  counts = new Map();
  /** By text, what the receive of a leased message returned. */
  leased = new Map();
  inDoubt;
  #sent = 0;
  /** The texts reserved since its last acknowledged put or delete. A kill may undo their counts. */
  #lazy = [];

  constructor(queue, protocol) {
    this.queue = queue;
    this.protocol = protocol;
  }

  async step(client) {
    const dice = Math.random();
    if (this.leased.size > 0 && dice < 0.34) {
      // Some were leased before a kill, so this also proves that their receipts were kept.
      const [message] = this.leased.values();
      this.inDoubt = { deleted: message.text };
      await client.delete(this.queue, message);
      this.leased.delete(message.text);
      this.counts.delete(message.text);
      this.#lazy = [];
      tally.deletes++;
    } else if (this.counts.size > this.leased.size && dice < 0.68) {
      this.inDoubt = { leased: true };
      const [message] = await client.get(this.queue, 1, LEASE_SECONDS);
      assert.ok(
        this.counts.has(message.text) && !this.leased.has(message.text),
        `${this.queue} gave a wrong message`,
      );
      this.counts.set(message.text, this.counts.get(message.text) + 1);
      this.leased.set(message.text, message);
      this.#lazy.push(message.text);
      tally.leases++;
    } else {
      const text = `${this.#sent++}-${padding()}`;
      this.inDoubt = { sent: text };
      await client.put(this.queue, text);
      this.counts.set(text, 0);
      this.#lazy = [];
      tally.puts++;
    }
    this.inDoubt = undefined;
  }

  async verify(emulator) {
    const { name: protocol, account, losesLeases } = this.protocol;
    const queue = emulator.queue(this.queue, { protocol, account });
    const messages = await queue.messages();
    const { sent, deleted, leased } = this.inDoubt ?? {};
    const has = (wanted) => messages.some(({ text }) => text === wanted);
    if (sent && has(sent)) this.counts.set(sent, 0);
    if (deleted && !has(deleted)) [this.counts, this.leased].forEach((map) => map.delete(deleted));
    if (losesLeases) {
      this.leased.clear();
      this.#forgetLostReserves(messages);
    }
    this.#lazy = [];
    const taken =
      leased && messages.find(({ text, dequeueCount }) => dequeueCount === this.counts.get(text) + 1);
    if (taken) {
      // Nobody has its receipt.
      await queue.endLease(taken.id);
      this.counts.set(taken.text, taken.dequeueCount);
      taken.state = "ready";
    }
    const expected = [...this.counts].map(
      ([text, count]) => `${text} ${count} ${this.leased.has(text) ? "leased" : "ready"}`,
    );
    const found = messages.map(({ text, dequeueCount, state }) => `${text} ${dequeueCount} ${state}`);
    assert.deepEqual(found.sort(), expected.sort(), `${protocol}'s ${this.queue} is not as was acknowledged`);
    this.inDoubt = undefined;
  }

  /** Only the latest may be lost: none that came before one that was kept. */
  #forgetLostReserves(messages) {
    for (const reserved of this.#lazy.toReversed()) {
      const found = messages.find(({ text }) => text === reserved);
      if (found?.dequeueCount !== this.counts.get(reserved) - 1) return;
      this.counts.set(reserved, found.dequeueCount);
      tally.reservesUndone++;
    }
  }
}

/** Fills a queue, then clears or deletes it, and kills the server at a chosen stage of that. */
async function wipeAndKill(server, emulator, life) {
  const isDelete = life % 4 === 0;
  await repeat(server, 1, (client) => client.createQueue("bulk"));
  await emulator.queue("bulk").send(Array.from({ length: BULK_MESSAGES }, padding));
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
  await database.open();
  assert.deepEqual(splitKeysOf(database), [], "LevelDB has split a key, and may bring back its deleted row");
  let isPartlyCollected = false;
  for (const key of await database.keys(ranges.retired).all()) {
    const [states, bodies] = await Promise.all(
      ranges.ofGeneration(numberInKey(key)).map((range) => database.keys(range).all()),
    );
    isPartlyCollected ||= states.length < bodies.length;
  }
  await database.close();
  fs.rmSync(copy, { recursive: true });
  return isPartlyCollected;
}

/**
 * The keys that end one table and begin the next. That takes a snapshot held across writes, and is the first step of
 * google/leveldb#320. The second step, in which the row comes back, is too rare to wait for.
 */
function splitKeysOf(database) {
  // The tables of level 0 may overlap.
  const [, sortedLevels] = database.getProperty("leveldb.sstables").split("--- level 1 ---");
  return [...sortedLevels.matchAll(/\.\. '(.*)' @.*\n.*\['\1' @/g)].map(([, key]) => key);
}

function rethrowUnlessKilled(error) {
  if (!(error instanceof ConnectionLost)) throw error;
}

/** A failure may be too rare to see twice, and the folder would otherwise go at exit. */
function keepForStudy(folder) {
  const kept = path.join(fs.mkdtempSync(path.join(os.tmpdir(), "queuestone-failed-soak-")), "data");
  fs.renameSync(folder, kept);
  console.error(`The data folder has been kept in ${kept}`);
}

async function soak(folder) {
  const workers = Array.from(
    { length: WORKERS },
    (_, index) => new Worker(`worker-${index}`, PROTOCOLS[index % PROTOCOLS.length]),
  );
  let allowedBulkCounts = [undefined];
  for (let life = 0; ; life++) {
    const { targets, emulator, stop } = await startAll(folder);
    const server = { ...targets[0], stop };
    const withEachWorker = (work) =>
      Promise.all(
        workers.map((worker, index) =>
          withClients(targets[index % targets.length], 1, (client) => work(worker, client)),
        ),
      );
    if (life === 0) {
      await emulator.seed({
        beanstalkd: {
          queues: workers.filter(({ protocol }) => protocol.losesLeases).map(({ queue }) => queue),
        },
      });
      await withEachWorker((worker, client) => client.createQueue(worker.queue));
    }
    for (const worker of workers) await worker.verify(emulator);
    await repeat(server, 1, async (client) => {
      const count = await client.count("bulk");
      assert.ok(allowedBulkCounts.includes(count), `a wiped queue holds ${count} messages`);
      if (count) await client.clear("bulk");
      allowedBulkCounts = [count && 0];
    });
    if (life === KILLS) return server.stop();

    const load = withEachWorker(async (worker, client) => {
      try {
        for (let step = 0; step < MAX_STEPS_PER_LIFE; step++) await worker.step(client);
      } catch (error) {
        rethrowUnlessKilled(error);
      }
    });
    if (life % 2 === 0) allowedBulkCounts = await wipeAndKill(server, emulator, life);
    else await sleep(50 + Math.random() * 1200).then(() => server.stop());
    await load;
    if (await wasCollecting(folder)) tally.killsInCollection++;
    if ((life + 1) % 20 === 0) console.log(`${life + 1} kills`);
  }
}

async function main() {
  const folder = newFolder();
  await soak(folder).catch((error) => {
    keepForStudy(folder);
    throw error;
  });
  console.log(`Nothing acknowledged was lost in ${KILLS} kills.`, tally);
  if (KILLS < KILLS_TO_MEET_EVERY_STAGE) return;
  assert.ok(tally.killsInWipe > 0, "no kill came during a Clear or a Delete");
  assert.ok(tally.killsInCollection > 0, "no kill came during collection");
}

main();
