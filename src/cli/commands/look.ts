import type { MessageFilter, MessageInfo } from "../../control/shapes";
import type { RequestInfo } from "../../shapes/requests";
import { roughDuration } from "../../support/duration";
import { UsageError } from "../../support/errors";
import { printable, shorten } from "../../support/log";
import { table } from "../output";
import type { Session } from "./session";

const TEXT_SHOWN = 80;

export async function ls({ emulator, location, show }: Session): Promise<void> {
  const queues = (await emulator.queues()).filter(
    ({ protocol, account, region }) =>
      protocol === (location.protocol ?? protocol) &&
      account === (location.account ?? account) &&
      (region ?? location.region) === (location.region ?? region),
  );
  const hasBuried = queues.some(({ counts }) => counts.buried !== undefined);
  const rows = queues.map(({ name, protocol, account, region, counts }) => [
    name,
    protocol,
    account,
    counts.ready,
    counts.delayed,
    counts.leased,
    ...(hasBuried ? [counts.buried ?? 0] : []),
    region,
  ]);
  const regionHeading = queues.some(({ region }) => region) ? "REGION" : "";
  show(queues, () =>
    rows.length > 0
      ? table(
          [
            "QUEUE",
            "PROTOCOL",
            "ACCOUNT",
            "READY",
            "DELAYED",
            "LEASED",
            ...(hasBuried ? ["BURIED"] : []),
            regionHeading,
          ],
          rows,
        )
      : "No queues.",
  );
}

export async function peek(
  { emulator, location, show }: Session,
  name: string,
  { state, search, limit }: MessageFilter & { limit: number },
): Promise<void> {
  const queue = emulator.queue(name, location);
  const [messages, counts, clock] = await Promise.all([
    queue.messages({ state, search, limit }),
    queue.counts(),
    emulator.clock.get(),
  ]);
  const until = (time: string): string =>
    roughDuration(Math.max(0, Date.parse(time) - Date.parse(clock.now)));
  const rows = messages.map((message) => [
    message.id,
    message.state === "ready" || message.state === "buried"
      ? message.state
      : `${message.state} ${until(message.visibleAt)}`,
    message.dequeueCount,
    message.expiresAt ? until(message.expiresAt) : "never",
    shorten(message.text, TEXT_SHOWN),
  ]);
  const more =
    messages.length === limit && counts.total > limit
      ? `\nThe queue holds ${counts.total}. --limit shows more.`
      : "";
  show(messages, () =>
    rows.length > 0 ? table(["ID", "STATE", "DEQUEUES", "EXPIRES IN", "TEXT"], rows) + more : "No messages.",
  );
}

export async function tail({ emulator, location, show }: Session, queue: string | undefined): Promise<void> {
  let lastId: number | undefined;
  const watcher = await emulator.watch(
    (event) => {
      if (event.type === "message") show(event.data, () => messageLine(event.data));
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

function messageLine({ insertedAt, id, text }: MessageInfo): string {
  return printable(`${insertedAt.slice(11, 23)}  ${id}  ${text}`);
}

function requestLine({ time, client, operation, queue, status, outcome, reason }: RequestInfo): string {
  return printable(
    `${time.slice(11, 23)}  ${client}  ${operation.padEnd(18)}  ${queue.padEnd(16)}  ${status} ${outcome}${reason ? `: ${reason}` : ""}`,
  );
}
