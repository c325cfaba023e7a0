// IronMQ, version 3 of its HTTP API.
import { UsageError } from "../../util/errors";
import { withPort } from "../../util/urls";
import type { KitAdapter } from "../kit-adapter";
import { type ConnectionGuide, faultNames, type Endpoint, type Protocol, type Service } from "../protocol";
import type { ERRORS } from "./errors";
import type { OperationName } from "./operations/table";
import type { PUSH_OPERATION } from "./push/round";
import { info, type IronMqInfo, type IronMqOptions, messageFields, options, queueFields } from "./schemas";

export interface IronMqHandle {
  url: string;
  /** For `new Client()` of iron_mq. */
  clientConfig: { scheme: string; host: string; port: number; project_id: string; token: string };
}

const ADDRESS_SETTINGS = ["host", "port", "scheme", "protocol", "keystone"];

export const ironmq = {
  name: "ironmq" as const,
  title: "IronMQ",
  fullTitle: "IronMQ",
  options,
  flags: [
    { spelling: "--ironmq-credentials <project:token>", description: "accept only this project and token" },
    {
      spelling: "--push-allow <host>",
      description: "let push queues deliver to this host as well as to loopback; repeatable",
      repeats: true,
    },
  ],

  readFlags({ ironmqCredentials: pair, pushAllow: hosts }): IronMqOptions {
    const pushAllow = String(hosts ?? "").match(/[^,\s]+/g) ?? undefined;
    if (pair === undefined) return { pushAllow };
    const [, projectId, token] = /^([^:]+):(.+)$/.exec(pair as string) ?? [];
    if (projectId && token) return { pushAllow, credentials: { projectId, token } };
    throw new UsageError("--ironmq-credentials must be PROJECT:TOKEN.");
  },

  access: ({ credentials: given }) =>
    given
      ? { hasSecret: true }
      : {
          hasSecret: false,
          lacks: "--ironmq-credentials PROJECT:TOKEN, without which IronMQ takes any request",
        },

  queueFields,
  messageFields,
  shownFields: {},
  sendFlags: [],

  faultNames: faultNames<OperationName | typeof PUSH_OPERATION, keyof typeof ERRORS>(),

  info,
  handle,
  queueUrl({ queue, account }, known, server, given): string {
    const path = ["3", "projects", account ?? known.projectId, "queues", queue].map(encodeURIComponent);
    return [handle(known, server, given).url, ...path].join("/");
  },
  connecting,
  // The Python, Go and PHP clients read the first, and PHP's the second.
  overridingFiles: {
    "iron.json": (text) => {
      const all = (JSON.parse(text) ?? {}) as Record<string, object | undefined>;
      const names = Object.keys({ ...all, ...all.iron, ...all.iron_mq });
      return ADDRESS_SETTINGS.find((name) => names.includes(name));
    },
    "iron.ini": (text) => ADDRESS_SETTINGS.find((name) => new RegExp(`^[ \\t]*${name}\\s*=`, "m").test(text)),
  },
  start: async (host, given): Promise<Service<IronMqInfo>> =>
    new (await import("./service")).IronMqService(host, given),
  loadKitAdapter: async (): Promise<KitAdapter> => (await import("./kit-adapter")).ironMqAdapter,
} satisfies Protocol<IronMqOptions, IronMqInfo>;

/** `given` has the port, if a container maps it to another, and the token, if it is private. */
function handle(
  known: IronMqInfo,
  { origin }: Endpoint,
  given: { port?: number; token?: string } = {},
): IronMqHandle {
  const port = given.port ?? known.port;
  const { protocol, hostname: host } = new URL(origin);
  const token = known.token ?? given.token ?? "<token>";
  return {
    url: withPort(origin, port),
    clientConfig: { scheme: protocol.slice(0, -1), host, port, project_id: known.projectId, token },
  };
}

function connecting(known: IronMqInfo, server: Endpoint): ConnectionGuide {
  const { url, clientConfig } = handle(known, server);
  const { scheme, host, port, project_id: project, token } = clientConfig;
  const snippet = `import { Client } from "iron_mq";

const server = { scheme: "${scheme}", host: "${host}", port: ${port} };
const client = new Client({ ...server, project_id: "${project}", token: "${token}" });
client.queue("orders").post("hello", (error, id) => console.log(error ?? id));`;
  return {
    readyLine: `IronMQ service is successfully listening at ${url}`,
    banner: [],
    env: {
      IRON_MQ_SCHEME: scheme,
      // The name that the Python and PHP clients have for it.
      IRON_MQ_PROTOCOL: scheme,
      IRON_MQ_HOST: host,
      IRON_MQ_PORT: String(port),
      IRON_PROJECT_ID: project,
      IRON_TOKEN: token,
      // The user's own would win over the two above.
      IRON_MQ_PROJECT_ID: undefined,
      IRON_MQ_TOKEN: undefined,
      // A file that these name would win over all of them.
      IRON_CONFIG: undefined,
      IRON_MQ_CONFIG: undefined,
    },
    snippets: [{ label: "IronMQ snippet", text: snippet }],
  };
}
