// Beanstalkd: its text protocol over TCP, with tubes and jobs.
import * as s from "../../util/schema/schema";
import { UsageError } from "../../util/errors";
import type { KitAdapter } from "../kit-adapter";
import { type ConnectionGuide, faultNames, type Endpoint, type Protocol, type Service } from "../protocol";
import type { OperationName } from "./commands/table";
import type { ErrorCode } from "./errors";
import {
  type BeanstalkdInfo,
  type BeanstalkdOptions,
  info,
  MAX_JOB_SIZE,
  messageFields,
  options,
} from "./schemas";

export interface BeanstalkdHandle {
  host: string;
  port: number;
  /** Such as beanstalkd://127.0.0.1:11300. */
  url: string;
}

export const beanstalkd = {
  name: "beanstalkd" as const,
  title: "Beanstalkd",
  fullTitle: "Beanstalkd",
  lacksStatus: true as const,
  options,
  flags: [
    {
      spelling: "--beanstalkd-host <address>",
      description: "serve Beanstalkd, which has no credentials, on this address (default: --host)",
    },
    { spelling: "--beanstalkd-max-job-size <bytes>", description: "the largest job (default: 65535)" },
  ],

  readFlags({ beanstalkdHost: host, beanstalkdMaxJobSize: size }): BeanstalkdOptions {
    if (size !== undefined && !(/^\d+$/.test(size as string) && Number(size) <= MAX_JOB_SIZE))
      throw new UsageError(`--beanstalkd-max-job-size must be a number of bytes up to ${MAX_JOB_SIZE}.`);
    return { host: host as string | undefined, maxJobSize: size === undefined ? undefined : Number(size) };
  },

  access: ({ host }) => ({
    hasSecret: false,
    lacks: host
      ? undefined
      : "--beanstalkd-host ADDRESS, since Beanstalkd has no credentials: 127.0.0.1 keeps it closed, and another opens it on purpose",
  }),

  queueFields: {},
  messageFields,
  shownFields: { priority: s.count, ttr: s.duration, binary: s.boolean },
  sendFlags: [
    { spelling: "--priority <number>", description: "the lowest goes first" },
    { spelling: "--ttr <duration>", description: "its time to run" },
  ],

  faultNames: faultNames<OperationName, ErrorCode>(),

  info,
  handle,
  connecting,
  start: async (host, given): Promise<Service<BeanstalkdInfo>> =>
    new (await import("./service")).BeanstalkdService(host, given),
  loadKitAdapter: async (): Promise<KitAdapter> => (await import("./kit-adapter")).beanstalkdAdapter,
} satisfies Protocol<BeanstalkdOptions, BeanstalkdInfo>;

/** `given` has the port, if a container maps it to another. */
function handle(
  known: BeanstalkdInfo,
  { origin }: Endpoint,
  given: Partial<BeanstalkdInfo> = {},
): BeanstalkdHandle {
  const host = given.host ?? known.host ?? new URL(origin).hostname.replace(/^\[|\]$/g, "");
  const port = given.port ?? known.port;
  return { host, port, url: `beanstalkd://${host.includes(":") ? `[${host}]` : host}:${port}` };
}

function connecting(known: BeanstalkdInfo, server: Endpoint): ConnectionGuide {
  const { host, port, url } = handle(known, server);
  const snippet = `import { Client } from "node-beanstalk";

const client = new Client({ host: "${host}", port: ${port} });
await client.connect();
await client.use("orders");
await client.put("hello");`;
  return {
    readyLine: `Beanstalkd service is successfully listening at ${url}`,
    banner: [],
    env: { BEANSTALKD_URL: url, BEANSTALKD_HOST: host, BEANSTALKD_PORT: String(port) },
    snippets: [{ label: "Beanstalkd snippet", text: snippet }],
  };
}
