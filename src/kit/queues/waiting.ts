// Waiting works the same inside the server and in a client, so it is written against a view that both can give.
import { plainTextOf } from "../../util/decoding";
import { deferred } from "../../util/deferred";
import { formatDuration } from "../../util/duration";
import { printable, shorten } from "../../util/log";
import { clearTimeout, setTimeout } from "../../util/real-time";
import { idOrTextHas } from "../../util/search";
import { DAY } from "../../util/units";
import { ControlError, detailsOf } from "../../util/control-error";
import type {
  MessageFilter,
  MessageInfo,
  Page,
  PageRequest,
  QueueInfo,
  ServerEvent,
  WatchOptions,
  Watcher,
} from "./schemas";

export interface QueueView {
  name: string;
  info(): Promise<QueueInfo>;
  page(request: PageRequest): Promise<Page>;
  watch(options: WatchOptions, listener: (event: ServerEvent) => void): Promise<Watcher>;
}

const MESSAGES_SHOWN = 10;
const TEXT_SHOWN = 120;
const TEXT_READ = 400;

export async function* pagesOf<Item>(
  readPage: (cursor: string | undefined) => Promise<Page<Item>>,
): AsyncGenerator<Item[]> {
  let cursor: string | undefined;
  do {
    const page = await readPage(cursor);
    yield page.messages;
    cursor = page.nextCursor;
  } while (cursor !== undefined);
}

/** The queue need not exist yet: a worker often creates its poison queue on first use. */
export async function waitForMessage(
  view: QueueView,
  filter: MessageFilter,
  predicate: (message: MessageInfo) => unknown,
  timeoutMs: number | Promise<number>,
): Promise<MessageInfo> {
  const found = deferred<MessageInfo>();
  let isFound = false;
  const consider = async (message: MessageInfo): Promise<void> => {
    isFound ||= Boolean(await predicate(message));
    if (isFound) found.resolve(message);
  };
  const lookThrough = async (): Promise<void> => {
    for await (const messages of pagesOf((cursor) => view.page({ ...filter, cursor, limit: 1000 }))) {
      for (const message of messages) if (idOrTextHas(message, filter.search)) await consider(message);
      if (isFound) return;
    }
  };
  // Changes are heard from before the look begins, so that none falls between the two, and are considered after it.
  const looked = deferred();
  let pending = looked.promise;
  const watcher = await view.watch({ ...filter, changes: true }, ({ data }) => {
    pending = pending.then(() => consider(data as MessageInfo)).catch(found.reject);
  });
  watcher.ended.then(
    () => found.reject(new ControlError("Unavailable", "The emulator has stopped.")),
    found.reject,
  );
  try {
    await lookThrough().catch(ignoreMissing);
    looked.resolve();
    const message = await within(view, "had no such message", await timeoutMs, found.promise);
    // This throws if a second queue of that name has appeared meanwhile.
    await view.info().catch(ignoreMissing);
    return message;
  } finally {
    watcher.stop();
  }
}

/** On a timeout, the error shows what the queue holds. */
export async function within<Result>(
  view: QueueView,
  failure: string,
  timeoutMs: number,
  waiting: Promise<Result>,
): Promise<Result> {
  const timeout = deferred<never>();
  const timer = setTimeout(() => timeout.reject(timeout), Math.min(timeoutMs, DAY));
  try {
    return await Promise.race([waiting, timeout.promise]);
  } catch (error) {
    if (error !== timeout) throw error;
    const content = (await describeContent(view).catch(ignoreMissing)) ?? "It does not exist.";
    throw new ControlError(
      "Timeout",
      `The queue "${view.name}" ${failure} after ${formatDuration(timeoutMs)}. ${content}`,
    );
  } finally {
    clearTimeout(timer);
  }
}

async function describeContent(view: QueueView): Promise<string> {
  const { ready, delayed, leased, buried, total } = (await view.info()).counts;
  if (total === 0) return "It is empty.";
  const { messages } = await view.page({ limit: MESSAGES_SHOWN, maxTextLength: TEXT_READ });
  const lines = messages.map(
    ({ state, dequeueCount, text, truncated }) =>
      `  ${state}, dequeue count ${dequeueCount}: ${printable(shorten(plainTextOf(text, truncated), TEXT_SHOWN))}`,
  );
  if (total > lines.length) lines.push(`  and ${total - lines.length} more`);
  return [
    `It holds ${ready} ready, ${delayed} delayed${buried ? `, ${buried} buried` : ""} and ${leased} leased:`,
    ...lines,
  ].join("\n");
}

export function ignoreMissing(error: unknown): undefined {
  if (detailsOf(error).reason === "no-such-queue") return undefined;
  throw error;
}
