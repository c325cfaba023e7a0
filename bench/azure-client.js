const { createHmac } = require("node:crypto");
const { DEVELOPMENT_ACCOUNT } = require("../build/protocols/azure/accounts");
const { allBetween, Connection } = require("./connection");

const { name: ACCOUNT } = DEVELOPMENT_ACCOUNT;
const KEY = Buffer.from(DEVELOPMENT_ACCOUNT.key, "base64");
const VERSION = "2021-02-12";

/** Signs with SharedKey, and throws on any status but the right one. */
class AzureClient extends Connection {
  #date = new Date().toUTCString();

  createQueue(queue) {
    return this.#call([201, 204], "PUT", queue);
  }

  deleteQueue(queue) {
    return this.#call([204], "DELETE", queue);
  }

  clear(queue) {
    return this.#call([204], "DELETE", `${queue}/messages`);
  }

  /** Undefined if there is no such queue. */
  async count(queue) {
    const { status, head } = await this.#call([200, 404], "GET", queue, { comp: "metadata" });
    return status === 200 ? Number(/messages-count: (\d+)/.exec(head)[1]) : undefined;
  }

  put(queue, text, query = {}) {
    return this.#call(
      [201],
      "POST",
      `${queue}/messages`,
      query,
      `<QueueMessage><MessageText>${text}</MessageText></QueueMessage>`,
    );
  }

  async get(queue, count, leaseSeconds = 300) {
    const query = { numofmessages: count, visibilitytimeout: leaseSeconds };
    const { body } = await this.#call([200], "GET", `${queue}/messages`, query);
    const [ids, receipts, texts, counts] = ["MessageId", "PopReceipt", "MessageText", "DequeueCount"].map(
      (name) => allBetween(body, `<${name}>`, "<"),
    );
    return ids.map((id, i) => ({
      id,
      receipt: receipts[i],
      text: texts[i],
      dequeueCount: Number(counts[i]),
    }));
  }

  /** Ends a lease. */
  release(queue, { id, receipt }) {
    return this.#call([204], "PUT", `${queue}/messages/${id}`, { popreceipt: receipt, visibilitytimeout: 0 });
  }

  delete(queue, { id, receipt }) {
    return this.#call([204], "DELETE", `${queue}/messages/${id}`, { popreceipt: receipt });
  }

  /** The names in `query` must be in alphabetical order. */
  async #call(expected, method, resource, query = {}, body = "") {
    const path = `/${ACCOUNT}/${resource}`;
    let search = "";
    let signed = `${method}\n\n\n${body.length || ""}\n\n\n\n\n\n\n\n\nx-ms-date:${this.#date}\nx-ms-version:${VERSION}\n/${ACCOUNT}${path}`;
    for (const name in query) {
      search += `${search ? "&" : "?"}${name}=${encodeURIComponent(query[name])}`;
      signed += `\n${name}:${query[name]}`;
    }
    const signature = createHmac("sha256", KEY).update(signed).digest("base64");
    const head =
      `${method} ${path}${search} HTTP/1.1\r\nx-ms-date: ${this.#date}\r\nx-ms-version: ${VERSION}\r\n` +
      `Authorization: SharedKey ${ACCOUNT}:${signature}\r\n`;
    const response = await this.request(head, body);
    if (!expected.includes(response.status))
      throw new Error(`${method} ${path}: ${response.status} ${response.body}`);
    return response;
  }
}

module.exports = { AzureClient };
