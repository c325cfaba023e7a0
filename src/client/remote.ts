import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { codeOf, messageOf, UsageError } from "../util/errors";
import { SECOND } from "../util/units";
import { ControlError, type ErrorBody } from "../util/control-error";
import { queryOf, requestFor } from "../api/routes";
import type { ExportRecord } from "../kit/seeds/export-records";
import { eventReader } from "./event-reader";
import type { Transport } from "./transport";

const IDLE_MS = 5 * SECOND;
const IN_DOUBT = "No answer came, so the action may have happened.";

export interface RemoteOptions {
  /** The control API's token, if the server needs one. */
  token?: string;
  /** A certificate to trust, in PEM. */
  ca?: string;
}

/** No control API answered. `systemCode` is that of the socket's error, such as ECONNREFUSED. */
export class UnreachableError extends UsageError {
  readonly code = "Unreachable";

  constructor(
    message: string,
    readonly systemCode?: string,
  ) {
    super(message);
  }
}

/** Uses node:http and not fetch, whose timers a test may have faked. */
export function remoteTransport(origin: string, options: RemoteOptions, basePath = "/_api"): Transport {
  const { token, ca } = options;
  const client = origin.startsWith("https:") ? https : http;
  // The global agent may lead to a proxy, as under NODE_USE_ENV_PROXY, which would then see the token.
  const agent = new client.Agent({ keepAlive: true, timeout: IDLE_MS });
  const open = async (method: string, path: string, body?: string): Promise<http.IncomingMessage> => {
    const headers = {
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = client.request(origin + basePath + path, { method, headers, ca, agent }, resolve);
      request.on("error", (error) => {
        const problem = `Cannot reach Queuestone at ${origin}: ${messageOf(error) || codeOf(error)}`;
        const isInDoubt = method !== "GET" && codeOf(error) === "ECONNRESET";
        reject(new UnreachableError(isInDoubt ? `${problem}. ${IN_DOUBT}` : problem, codeOf(error)));
      });
      request.end(body);
    });
    const type = response.headers["content-type"] ?? "";
    if (!/^(application\/json|text\/event-stream)/.test(type)) {
      response.destroy();
      throw new UnreachableError(
        `The server at ${origin} has no control API. Is that Queuestone's main port?`,
      );
    }
    if (response.statusCode === 200) return response;
    const answer = JSON.parse(await text(response)) as ErrorBody;
    if (answer.error) throw ControlError.fromBody(answer);
    throw new ControlError("InternalError", `${origin} answered ${response.statusCode}.`);
  };
  return {
    async call(name, input) {
      const { method, path, body } = requestFor(name, input);
      return JSON.parse(await text(await open(method, path, body))) as never;
    },
    async *export() {
      const { method, path } = requestFor("exportSeed", { records: true });
      const response = await open(method, path);
      let unfinished = "";
      try {
        for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
          const lines = chunk.split("\n");
          lines[0] = unfinished + lines[0];
          unfinished = lines.pop()!;
          for (const line of lines) yield JSON.parse(line) as ExportRecord;
        }
      } catch {
        throw new UsageError(`The server at ${origin} broke off the export.`);
      }
    },
    async watch(watchOptions, listener) {
      const response = await open("GET", `/events${queryOf(watchOptions)}`);
      response
        .setEncoding("utf8")
        .on("data", eventReader(listener))
        .on("error", () => {});
      return {
        stop: () => response.destroy(),
        ended: new Promise((resolve) => response.on("close", resolve)),
      };
    },
    inSandbox: (id) => remoteTransport(origin, options, `/_api/sandboxes/${id}`),
  };
}
