// The least HTTP that a benchmark needs. Node's own client costs more per request than the server does.
const net = require("node:net");

/** One keep-alive connection to loopback, with one request at a time. */
class Connection {
  #received = "";
  #waiting;

  constructor(port) {
    this.port = port;
    const onread = {
      buffer: Buffer.alloc(256 * 1024),
      callback: (size, buffer) => this.#take(buffer.latin1Slice(0, size)),
    };
    this.socket = net.connect({ host: "127.0.0.1", port, noDelay: true, onread });
    this.socket.on("error", () => {});
    this.socket.on("close", () => this.#waiting?.reject(new ConnectionLost()));
  }

  /** `head` is the request line and headers, each ending in CRLF. Bodies are ASCII. */
  request(head, body = "") {
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) return reject(new ConnectionLost());
      this.#waiting = { resolve, reject };
      this.socket.write(
        `${head}Host: 127.0.0.1:${this.port}\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
        "latin1",
      );
    });
  }

  close() {
    this.socket.destroy();
  }

  #take(text) {
    this.#received += text;
    const response = parse(this.#received);
    if (!response) return;
    this.#received = "";
    this.#waiting.resolve(response);
  }
}

class ConnectionLost extends Error {}

/** Undefined until the response is complete. */
function parse(text) {
  const bodyStart = text.indexOf("\r\n\r\n") + 4;
  if (bodyStart < 4) return undefined;
  const head = text.slice(0, bodyStart);
  const status = Number(head.slice(9, 12));
  const length = status === 204 ? 0 : /content-length: (\d+)/i.exec(head)?.[1];
  if (length !== undefined) {
    return text.length - bodyStart < Number(length)
      ? undefined
      : { status, head, body: text.slice(bodyStart) };
  }
  if (!text.endsWith("\r\n0\r\n\r\n")) return undefined;
  let body = "";
  for (let at = bodyStart, size = 1; size > 0; at += size + 2) {
    size = parseInt(text.slice(at, at + 8), 16);
    at = text.indexOf("\r\n", at) + 2;
    body += text.slice(at, at + size);
  }
  return { status, head, body };
}

/** The text between `start` and `end`, wherever they occur. */
function allBetween(text, start, end) {
  const found = [];
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, at + 1)) {
    found.push(text.slice(at + start.length, text.indexOf(end, at + start.length)));
  }
  return found;
}

module.exports = { Connection, ConnectionLost, allBetween };
