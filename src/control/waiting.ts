// Waiting works the same inside the server and in a client, so it is written against what both have.
import { formatDuration } from "../support/duration";
import { codeOf } from "../support/errors";
import { printable, shorten } from "../support/log";
import { realNow, sleep } from "../support/real-time";
import { SECOND } from "../support/units";
import { ControlError } from "./errors";
import type { MessageFilter, MessageInfo, Page, PageRequest, QueueInfo } from "./types";

export interface QueueView {
  name: string;
  info(): Promise<QueueInfo>;
  page(request: PageRequest): Promise<Page>;
}

/** Less than Jest's 5 seconds, so that a test fails with the queue's content and not with Jest's timeout. */
export const DEFAULT_WAIT_MS = 4 * SECOND;
const POLL_MS = 5;
const MESSAGES_SHOWN = 10;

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
export function waitForMessage(
  view: QueueView,
  filter: MessageFilter,
  predicate: (message: MessageInfo) => unknown,
  timeoutMs: number,
): Promise<MessageInfo> {
  let seenRevision: string | undefined;
  const look = async (): Promise<MessageInfo | undefined> => {
    const { revision } = await view.info();
    if (revision === seenRevision) return undefined;
    seenRevision = revision;
    for await (const messages of pagesOf((cursor) => view.page({ ...filter, cursor, limit: 1000 }))) {
      for (const message of messages) if (await predicate(message)) return message;
    }
    return undefined;
  };
  return poll(view, "had no such message", timeoutMs, () => look().catch(ignoreMissing));
}

export async function waitUntilDrained(view: QueueView, timeoutMs: number): Promise<void> {
  await poll(
    view,
    "was not drained",
    timeoutMs,
    async () => (await view.info()).counts.total === 0 || undefined,
  );
}

async function poll<Found>(
  view: QueueView,
  failure: string,
  timeoutMs: number,
  look: () => Promise<Found | undefined>,
): Promise<Found> {
  for (const deadline = realNow() + timeoutMs; ; await sleep(POLL_MS)) {
    const found = await look();
    if (found !== undefined) return found;
    if (realNow() < deadline) continue;
    const content = (await describeContent(view).catch(ignoreMissing)) ?? "It does not exist.";
    throw new ControlError(
      "Timeout",
      `The queue "${view.name}" ${failure} after ${formatDuration(timeoutMs)}. ${content}`,
    );
  }
}

async function describeContent(view: QueueView): Promise<string> {
  const { ready, delayed, leased, total } = (await view.info()).counts;
  if (total === 0) return "It is empty.";
  const { messages } = await view.page({ limit: MESSAGES_SHOWN, maxTextLength: 121 });
  const lines = messages.map(
    ({ state, dequeueCount, text }) =>
      `  ${state}, dequeue count ${dequeueCount}: ${printable(shorten(text, 120))}`,
  );
  if (total > lines.length) lines.push(`  and ${total - lines.length} more`);
  return [`It holds ${ready} ready, ${delayed} delayed and ${leased} leased:`, ...lines].join("\n");
}

function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) === "NotFound" && (error as Error).message.startsWith("There is no queue"))
    return undefined;
  throw error;
}
