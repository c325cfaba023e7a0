const { Connection } = require("./connection");

const PROJECT = "bench";

/** The v3 API, with the same methods as the Azure client. It throws on any error. */
class IronmqClient extends Connection {
  createQueue(queue, settings = {}) {
    return this.#call("PUT", queue, { queue: settings });
  }

  put(queue, body) {
    return this.#call("POST", `${queue}/messages`, { messages: [{ body }] });
  }

  async get(queue, n, timeout) {
    const { messages } = await this.#call("POST", `${queue}/reservations`, { n, timeout });
    return messages.map(({ id, body, reservation_id: receipt }) => ({ id, text: body, receipt }));
  }

  delete(queue, { id, receipt }) {
    return this.#call("DELETE", `${queue}/messages/${id}`, { reservation_id: receipt });
  }

  async #call(method, path, content) {
    const head = `${method} /3/projects/${PROJECT}/queues/${path} HTTP/1.1\r\nAuthorization: OAuth bench\r\n`;
    const { status, body } = await this.request(head, JSON.stringify(content));
    if (status > 201) throw new Error(`${method} ${path}: ${status} ${body}`);
    return JSON.parse(body);
  }
}

module.exports = { IronmqClient, PROJECT };
