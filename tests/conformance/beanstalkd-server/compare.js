// Usage: node compare.js [SEEDS]. Sends the same bytes to the real beanstalkd and to Queuestone, and compares the
// replies. It then plants a change in Queuestone, and fails unless the comparison finds that.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const { setImmediate: nextTurn, setTimeout: sleep } = require("node:timers/promises");
const { startEmulator } = require("../../../build");
const { BeanstalkdClient } = require("../../../bench/beanstalkd-client");
const { startBeanstalkd } = require("../../../bench/real-beanstalkd");
const { commandsOf, randomOf } = require("./commands");

const SEEDS = Number(process.argv[2] ?? 20);
const STEPS = 400;
const CONNECTIONS = 4;
/** What tells of the process, and a count that this program's own waiting changes. */
const OWN_TO_A_SERVER =
  /^(pid|version|rusage-\w+|uptime|hostname|os|platform|cmd-stats|id(?=: "?\w{16})): .*$/gm;
const SECONDS = /^(age|time-left|pause-time-left): (\d+)$/gm;

let compared = 0;

/** Seconds may differ by one, since the two are not asked at the same instant. */
function compare(replies, what) {
  const [real, ours] = replies.map((reply) =>
    reply.startsWith("OK ")
      ? reply
          .replace(/^OK \d+/, "OK")
          .replace(OWN_TO_A_SERVER, "$1")
          .replace(SECONDS, "$1")
      : reply,
  );
  assert.equal(ours, real, `After ${JSON.stringify(what.slice(0, 300))}:\nreal: ${real}\nours: ${ours}`);
  const [realSeconds, ourSeconds] = replies.map((reply) =>
    [...reply.matchAll(SECONDS)].map((match) => Number(match[2])),
  );
  realSeconds.forEach((seconds, index) =>
    assert.ok(Math.abs(seconds - ourSeconds[index]) <= 1, replies.join("\n")),
  );
  compared++;
  return replies[0];
}

/** One connection to each server. */
class Pair {
  held = [];

  constructor(ports) {
    this.clients = ports.map((port) => new BeanstalkdClient(port));
  }

  async write(bytes, splitAt = 0) {
    for (const part of [bytes.slice(0, splitAt), bytes.slice(splitAt)].filter(Boolean)) {
      for (const { socket } of this.clients) socket.write(part, "latin1");
      await nextTurn();
    }
  }

  async read(what) {
    const reply = compare(await Promise.all(this.clients.map((client) => client.reply())), what);
    if (reply.startsWith("RESERVED")) this.held.push(reply.split(" ")[1]);
    return reply;
  }

  async say(line) {
    await this.write(`${line}\r\n`);
    return this.read(line);
  }

  /** Resolves when both servers have closed their side. */
  end(lastBytes = "") {
    return Promise.all(this.clients.map(({ socket }) => once(socket.end(lastBytes), "close")));
  }
}

async function withServers(play) {
  const [real, ours] = await Promise.all([startBeanstalkd(), startEmulator({ beanstalkd: true })]);
  const pairs = [];
  const connect = async () => {
    pairs.push(new Pair([real.port, ours.beanstalkd.port]));
    await pairs.at(-1).say("list-tube-used");
    return pairs.at(-1);
  };
  try {
    await play(connect);
  } finally {
    for (const { clients } of pairs) for (const client of clients) client.close();
    await Promise.all([real.stop(), ours.stop()]);
  }
}

async function playRandom(connect, seed) {
  const random = randomOf(seed);
  const nextCommand = commandsOf(random);
  const monitor = await connect();
  const pairs = [];
  while (pairs.length < CONNECTIONS) pairs.push(await connect());
  // Only one waits at a time: the real server's order among several is nothing to rely on.
  let waiter;
  for (let step = 0; step < STEPS; step++) {
    const index = random(CONNECTIONS);
    const pair = pairs[index];
    const dice = random(40);
    if (dice === 0) {
      const timedOut = pair === waiter && pair.read("a half-close during a reserve");
      await Promise.all([
        timedOut,
        pair.end(timedOut ? "" : ["", "quit\r\n", "quitter\r\n", "stats", "put 0 0 1 5\r\nab"][random(5)]),
      ]);
      if (timedOut) waiter = undefined;
      pairs[index] = await connect();
    } else if (dice < 3 && !waiter) {
      waiter = pair;
      await pair.write(["reserve\r\n", "reserve-with-timeout 2147483647\r\n"][random(2)]);
      await sleep(2);
    } else if (pair !== waiter) {
      const { bytes, replies } = nextCommand(pair.held);
      await pair.write(bytes, random(3) === 0 ? random(bytes.length) : 0);
      for (let count = 0; count < replies; count++) await pair.read(bytes);
    }
    await monitor.say("list-tubes");
    if ((await monitor.say("stats")).includes("current-waiting: 0") && waiter) {
      await waiter.read("a reserve that waited");
      waiter = undefined;
    }
  }
}

/** What takes real time on the real server. */
async function playTimed(connect) {
  const [worker, other] = [await connect(), await connect()];
  for (const line of [
    "put 5 0 2 1\r\na",
    "reserve",
    "reserve",
    "reserve-with-timeout 0",
    "touch 1",
    "stats-job 1",
  ])
    await worker.say(line);
  await sleep(2200);
  // The holder speaks first, since the real server may otherwise fail to end its time to run.
  for (const line of ["list-tube-used", "stats-job 1", "touch 1", "delete 1", "put 5 1 0 1\r\nb"])
    await worker.say(line);
  for (const line of [
    "reserve",
    "reserve",
    "bury 2 7",
    "pause-tube default 1",
    "kick 1",
    "reserve",
    "stats-job 2",
    "delete 2",
  ])
    await other.say(line);
  for (const line of ["reserve-with-timeout 1", "stats-tube default", "stats"]) await other.say(line);
}

async function playSeeds() {
  for (let seed = 1; seed <= SEEDS; seed++) await withServers((connect) => playRandom(connect, seed * 7919));
}

async function main() {
  await Promise.all([playSeeds(), withServers(playTimed)]);
  console.log(`${compared} replies of the real beanstalkd match, over ${SEEDS} seeds.`);

  const { PriorityOrdering } = require("../../../build/engine/ordering");
  PriorityOrdering.prototype.isUrgent = ({ state, priority }) => state === "ready" && priority <= 1024;
  await assert.rejects(playSeeds(), /current-jobs-urgent/);
  console.log("A planted change, one more priority counted as urgent, was found.");
}

main();
