// The few calls that the host makes to a queue, with the retries of its SDK.
import type { Agent, IncomingHttpHeaders } from "node:http";
import { messageOf } from "../util/errors";
import { builtin } from "../util/node";
import { randomUUID } from "../util/random";
import { SECOND } from "../util/units";
import { readXml, type XmlElement } from "../util/xml/read";
import { escapeText } from "../util/xml/text";
import type { MessageTime } from "./message-time";
import { API_VERSION, type StorageAccount } from "./storage-account";

const MAX_ATTEMPTS = 6;
const FIRST_RETRY_MS = 800;
const RETRIED_STATUSES = [0, 408, 429, 500, 502, 503, 504];

/** With the names that the service gives its fields. */
export type QueueMessage = Record<
  | "MessageId"
  | "PopReceipt"
  | "DequeueCount"
  | "InsertionTime"
  | "ExpirationTime"
  | "TimeNextVisible"
  | "MessageText",
  string
>;

interface Reply {
  /** 0 if the connection broke. The body then says how. */
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

interface Call {
  query?: Record<string, string | number>;
  body?: string;
  /** The host gives one to all the calls of a poll. */
  requestId?: string;
}

export class StorageError extends Error {
  override readonly name = "StorageError";

  constructor(
    message: string,
    readonly status: number,
    readonly code: string | undefined,
  ) {
    super(message);
  }
}

/** For the start of an app, which closes it. */
export function agentFor({ handle }: StorageAccount): Agent {
  const { Agent } = builtin(handle.url.startsWith("https:") ? "node:https" : "node:http");
  return new Agent({ keepAlive: true, ...handle.clientOptions.tlsOptions });
}

export class QueueClient {
  constructor(
    readonly account: StorageAccount,
    readonly name: string,
    private readonly agent: Agent,
    private readonly time: MessageTime,
  ) {}

  async exists(requestId: string): Promise<boolean> {
    try {
      await this.call("GET", "", { query: { comp: "metadata" }, requestId });
      return true;
    } catch (error) {
      if ((error as StorageError).code === "QueueNotFound") return false;
      throw error;
    }
  }

  async receive(count: number, leaseMs: number, requestId: string): Promise<QueueMessage[]> {
    const query = { numofmessages: count, visibilitytimeout: leaseMs / SECOND };
    const { body } = await this.call("GET", "/messages", { query, requestId });
    const fieldsOf = ({ children }: XmlElement): QueueMessage =>
      Object.fromEntries(children.map(({ name, text }) => [name, text])) as QueueMessage;
    return readXml(body).children.map(fieldsOf);
  }

  /** Creates the queue if it is missing. */
  async send(text: string, requestId?: string): Promise<void> {
    const body = `<QueueMessage><MessageText>${escapeText(text)}</MessageText></QueueMessage>`;
    try {
      await this.call("POST", "/messages", { body, requestId });
    } catch (error) {
      if ((error as StorageError).code !== "QueueNotFound") throw error;
      await this.call("PUT", "", { requestId });
      await this.call("POST", "/messages", { body, requestId });
    }
  }

  /** It gives the message its new receipt. */
  async hide(message: QueueMessage, durationMs: number): Promise<void> {
    const query = { popreceipt: message.PopReceipt, visibilitytimeout: Math.floor(durationMs / SECOND) };
    const { headers } = await this.call("PUT", `/messages/${message.MessageId}`, { query });
    message.PopReceipt = headers["x-ms-popreceipt"] as string;
  }

  async delete({ MessageId, PopReceipt }: QueueMessage, requestId?: string): Promise<void> {
    await this.call("DELETE", `/messages/${MessageId}`, { query: { popreceipt: PopReceipt }, requestId });
  }

  private async call(
    method: string,
    path: string,
    { query, body, requestId = randomUUID() }: Call,
  ): Promise<Reply> {
    const parameters = Object.entries(query ?? {}).map(
      ([name, value]) => `${name}=${encodeURIComponent(value)}`,
    );
    const url = `${this.account.handle.url}/${this.name}${path}?${[...parameters, this.account.sas].join("&")}`;
    for (let attempt = 1; ; attempt++) {
      const reply = await this.attempt(method, url, requestId, body);
      const { status, headers } = reply;
      if (status >= 200 && status < 300) return reply;
      if (attempt === MAX_ATTEMPTS || !RETRIED_STATUSES.includes(status)) {
        const code = headers["x-ms-error-code"] as string | undefined;
        const reason = status === 0 ? reply.body : `${status} ${code}`;
        throw new StorageError(
          `${method} ${this.name}${path.replace(/(?<=.)\/.*/, "")} failed: ${reason}`,
          status,
          code,
        );
      }
      await this.time.sleep(FIRST_RETRY_MS * 2 ** (attempt - 1));
    }
  }

  private attempt(method: string, url: string, requestId: string, body: string | undefined): Promise<Reply> {
    const headers = {
      "x-ms-version": API_VERSION,
      "x-ms-client-request-id": requestId,
      "user-agent": "queuestone-functions",
    };
    const client = builtin(url.startsWith("https:") ? "node:https" : "node:http");
    return new Promise((resolve) => {
      const fail = (error: unknown): void => resolve({ status: 0, headers: {}, body: messageOf(error) });
      const request = client.request(url, { method, headers, agent: this.agent }, (response) => {
        let text = "";
        response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
        response.on("end", () =>
          resolve({ status: response.statusCode!, headers: response.headers, body: text }),
        );
        response.on("error", fail);
      });
      request.on("error", fail).end(body);
    });
  }
}
