import { type ServerResponse, STATUS_CODES } from "node:http";

export interface Reply {
  status: number;
  statusText?: string;
  /** Names and values alternate, which keeps their case and order. */
  headers: string[];
  /** Bytes, not text: Node would otherwise encode the headers as UTF-8 along with it. */
  body?: Buffer;
}

export function send(response: ServerResponse, { status, statusText, headers, body }: Reply): void {
  response.writeHead(status, statusText ?? STATUS_CODES[status], headers).end(body);
}

/** For a socket whose request Node could not parse, and so has no response object. */
export function serializeReply({ status, statusText, headers, body }: Reply): Buffer {
  const fields = headers.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`)).join("");
  const head = `HTTP/1.1 ${status} ${statusText ?? STATUS_CODES[status]}\r\n${fields}Connection: close\r\n\r\n`;
  return Buffer.concat([Buffer.from(head, "latin1"), body ?? Buffer.alloc(0)]);
}
