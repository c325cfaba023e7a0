import type { Command } from "commander";
import type { RequestFlags } from "../commands/traffic";
import { client, queueClient } from "./client";
import { wholeNumber } from "./values";

const explain = (): Promise<typeof import("../commands/explain")> => import("../commands/explain");
const traffic = (): Promise<typeof import("../commands/traffic")> => import("../commands/traffic");

export function addHistoryCommands(program: Command): void {
  queueClient(
    program,
    "tail [queue]",
    "follow the requests, or the messages that arrive in a queue",
    async (session, [queue], { raw }: { raw?: boolean }) => (await traffic()).tail(session, queue, raw),
  ).option("--raw", "do not decode base64");
  client<RequestFlags>(
    program,
    "requests [queue]",
    "list the latest requests",
    async (session, [queue], flags) => (await traffic()).requests(session, { ...flags, queue }),
  )
    .option("--operation <name>", "only this operation")
    .option("--refused", "only those that did not succeed")
    .option("-n, --limit <count>", "how many", wholeNumber, 20);
  client(program, "transactions", "count what the real service would bill", async (session) =>
    (await traffic()).transactions(session),
  );
  client<{ limit: number }>(
    program,
    "trace <id-or-text>",
    "tell the life of each message that fits, even if it is gone",
    async (session, [search], { limit }) => (await explain()).trace(session, search!, limit),
  ).option("-n, --limit <count>", "how many", wholeNumber, 20);
  client(program, "findings", "say what is wrong with the consumers", async (session) =>
    (await explain()).findings(session),
  );
}
