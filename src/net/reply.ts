import { type ServerResponse, STATUS_CODES } from "node:http";

export interface Reply {
  status: number;
  statusText?: string;
  /** Names and values alternate, which keeps their case and order. */
  headers: string[];
  /** Bytes, which a string holds as one character each. Node would encode the headers as UTF-8 along with a text. */
  body?: Buffer | string;
}

/** In UTF-8. ASCII is that already, and Node sends a string sooner than it makes a Buffer. */
export function bodyOf(text: string): Buffer | string {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text);
}

export function send(response: ServerResponse, { status, statusText, headers, body }: Reply): void {
  response.writeHead(status, statusText ?? STATUS_CODES[status], headers).end(body, "latin1");
}

/** For a socket whose request Node could not parse, and so has no response object. */
export function serializeReply({ status, statusText, headers, body }: Reply): Buffer {
  const fields = headers.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`)).join("");
  const head = `HTTP/1.1 ${status} ${statusText ?? STATUS_CODES[status]}\r\n${fields}Connection: close\r\n\r\n`;
  return Buffer.from(head + (body?.toString("latin1") ?? ""), "latin1");
}
