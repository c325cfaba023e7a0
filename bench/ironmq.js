// Usage: node bench/ironmq.js. Prints IronMQ's rate beside our SQS's, and beside a dead subscriber's backlog.
// It takes about half a minute, on loopback only. The two sides of a ratio take turns, and the median is shown.
const { once } = require("node:events");
const net = require("node:net");
const { Connection } = require("./connection");
const { startQueuestone } = require("./servers");
const { SqsClient } = require("./sqs-client");

const CLIENTS = 16;
const TURNS = 7;
const TURN_MS = 800;
const BACKLOG = 10_000;
const TEXT = "x".repeat(256);

class IronClient extends Connection {
  put(queue, body) {
    return this.call("POST", `${queue}/messages`, { messages: [{ body }] });
  }

  async get(queue, n) {
    return (await this.call("POST", `${queue}/reservations`, { n })).messages;
  }

  delete(queue, { id, reservation_id }) {
    return this.call("DELETE", `${queue}/messages/${id}`, { reservation_id });
  }

  async call(method, path, content) {
    const head = `${method} /3/projects/bench/queues/${path} HTTP/1.1\r\nAuthorization: OAuth bench\r\n`;
    const { status, body } = await this.request(head, JSON.stringify(content));
    if (status > 201) throw new Error(`${method} ${path}: ${status} ${body}`);
    return JSON.parse(body);
  }
}

/** Messages posted, reserved and deleted in a second. */
async function rateOf(clients) {
  const startedAt = performance.now();
  let done = 0;
  const work = async (client) => {
    for (; performance.now() - startedAt < TURN_MS; done++) {
      await client.put("work", TEXT);
      for (const message of await client.get("work", 1)) await client.delete("work", message);
    }
  };
  await Promise.all(clients.map(work));
  return (done * 1000) / (performance.now() - startedAt);
}

async function compare(label, measure, measureBase) {
  const turns = [];
  for (let turn = 0; turn <= TURNS; turn++) turns.push([await measure(), await measureBase()]);
  // The first turn warms up.
  const sorted = turns.slice(1).sort((a, b) => a[0] / a[1] - b[0] / b[1]);
  const ratio = ([rate, base]) => (rate / base).toFixed(2);
  const median = sorted[TURNS >> 1];
  const spread = `${ratio(sorted[0])} to ${ratio(sorted.at(-1))}`;
  console.log(`${label}: ${ratio(median)} (${median.map(Math.round).join(" / ")} a second; ${spread})`);
}

async function main() {
  const sqsServer = await startQueuestone({ flags: ["--sqs-port", "0"] });
  const ironServer = await startQueuestone({
    flags: ["--ironmq-port", "0"],
    ready: /IronMQ service .*:(\d+)\n/,
  });
  const sqs = Array.from({ length: CLIENTS }, () => new SqsClient(sqsServer.port));
  const iron = Array.from({ length: CLIENTS }, () => new IronClient(ironServer.port));
  await sqs[0].createQueue("work");
  await compare(
    "IronMQ / SQS",
    () => rateOf(iron),
    () => rateOf(sqs),
  );

  // Failing at once costs the server more than hanging does.
  const dead = net.createServer((socket) => socket.resetAndDestroy());
  await once(dead.listen(0, "127.0.0.1"), "listening");
  const subscribers = [{ name: "dead", url: `http://127.0.0.1:${dead.address().port}/` }];
  const besideBacklog = async () => {
    await iron[0].call("PUT", "stuck", { queue: { push: { subscribers, retries: 100, retries_delay: 3 } } });
    const messages = Array(500).fill({ body: TEXT });
    for (let sent = 0; sent < BACKLOG; sent += messages.length)
      await iron[0].call("POST", "stuck/messages", { messages });
    return rateOf(iron);
  };
  const alone = async () => {
    await iron[0].call("DELETE", "stuck", {});
    // The store removes the backlog's rows in the background, which must not slow this side.
    await rateOf(iron);
    return rateOf(iron);
  };
  await compare("Beside a dead subscriber / alone", besideBacklog, alone);
}

main().then(() => process.exit(0));
