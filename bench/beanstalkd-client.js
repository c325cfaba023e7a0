const net = require("node:net");
const { ConnectionLost } = require("./connection");

const HEAD = /^(?:(?:RESERVED \d+|FOUND \d+|OK) (\d+)|.*)\r\n/;

/** Speaks Beanstalkd's protocol, with the same methods as the Azure client. Text is one character a byte. */
class BeanstalkdClient {
  #received = "";
  #waiting = [];
  #tube = "default";

  constructor(port) {
    this.socket = net.connect({ host: "127.0.0.1", port, noDelay: true }).setEncoding("latin1");
    this.socket.on("error", () => {});
    this.socket.on("close", () =>
      this.#waiting.splice(0).forEach(({ reject }) => reject(new ConnectionLost())),
    );
    this.socket.on("data", (text) => {
      this.#received += text;
      this.#answer();
    });
  }

  /** Resolves with the next reply, whole. */
  reply() {
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) return reject(new ConnectionLost());
      this.#waiting.push({ resolve, reject });
      this.#answer();
    });
  }

  async say(command, expected = /^/) {
    this.socket.write(`${command}\r\n`, "latin1");
    const reply = await this.reply();
    const match = expected.exec(reply);
    if (!match) throw new Error(`${command.slice(0, 40)}: ${reply}`);
    return match;
  }

  createQueue() {}

  async put(tube, text) {
    if (tube !== this.#tube) await this.#enter(tube);
    await this.say(`put 1024 0 86400 ${text.length}\r\n${text}`, /^INSERTED/);
  }

  async get(tube) {
    if (tube !== this.#tube) await this.#enter(tube);
    const [, id, text] = await this.say(
      "reserve-with-timeout 0",
      /^TIMED_OUT|^RESERVED (\d+) \d+\r\n(.*)\r\n$/s,
    );
    return id ? [{ id, text }] : [];
  }

  delete(_, { id }) {
    return this.say(`delete ${id}`, /^DELETED/);
  }

  close() {
    this.socket.destroy();
  }

  async #enter(tube) {
    for (const command of [`use ${tube}`, `watch ${tube}`, `ignore ${this.#tube}`])
      await this.say(command, /^(USING|WATCHING)/);
    this.#tube = tube;
  }

  #answer() {
    for (let head; this.#waiting.length > 0 && (head = HEAD.exec(this.#received));) {
      const length = head[0].length + (head[1] ? Number(head[1]) + 2 : 0);
      if (this.#received.length < length) return;
      this.#waiting.shift().resolve(this.#received.slice(0, length));
      this.#received = this.#received.slice(length);
    }
  }
}

module.exports = { BeanstalkdClient };
