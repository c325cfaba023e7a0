import type { RequestFilter, RequestInfo } from "../../kit/history/schemas";
import { timeOfDay } from "../../kit/history/wording";
import { UsageError } from "../../util/errors";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { tableOf } from "../output";
import { messageLine } from "./message-words";
import type { Session } from "./session";

export type RequestFlags = RequestFilter & { limit: number };

export async function requests(
  { emulator, show }: Session,
  { limit, ...filter }: RequestFlags,
): Promise<void> {
  const all = await emulator.requests(filter);
  const latest = all.slice(-limit);
  show(latest, () => latest.map(requestLine).join("\n") || "No requests.");
  if (all.length > limit) console.error(`These are the last of ${all.length}. --limit shows more.`);
}

export async function transactions({ emulator, show }: Session): Promise<void> {
  const billed = await emulator.transactions();
  const operations = Object.entries(billed.operations);
  show(billed, () => {
    if (operations.length === 0) return "No transactions.";
    const rows = tableOf(operations, {
      OPERATION: ([name]) => name,
      BILLED: ([, { count }]) => count,
      REFUSED: ([, { refused }]) => refused,
      "EMPTY POLLS": ([, { emptyPolls }]) => emptyPolls,
    });
    return `${rows}\n${plural(billed.total, "transaction")} in all, with ${plural(billed.emptyPolls, "empty poll")}.`;
  });
}

export async function tail(
  { emulator, location, show }: Session,
  queue: string | undefined,
  raw?: boolean,
): Promise<void> {
  let lastId: number | undefined;
  const watcher = await emulator.watch(
    (event) => {
      if (event.type === "message") show(event.data, () => messageLine(event.data, raw));
      if (event.type !== "requests" || queue !== undefined) return;
      for (const request of event.data) {
        if (lastId !== undefined && request.id > lastId + 1)
          console.error(`(${request.id - lastId - 1} requests were too quick to show)`);
        lastId = request.id;
        show(request, () => requestLine(request));
      }
    },
    { ...location, queue },
  );
  console.error(
    `Following ${queue === undefined ? "requests" : `the messages that arrive in ${printable(queue)}`}. Ctrl-C stops.`,
  );
  await watcher.ended;
  throw new UsageError("The server has gone.");
}

function requestLine({ time, client, operation, queue, status, outcome, reason }: RequestInfo): string {
  return printable(
    `${timeOfDay(time)}  ${client}  ${operation.padEnd(18)}  ${queue.padEnd(16)}  ${status} ${outcome}${reason ? `: ${reason}` : ""}`,
  );
}
