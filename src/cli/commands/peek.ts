import type { Command } from "commander";
import type { MessageFilter, MessageInfo } from "../../kit/queues/schemas";
import { roughDuration } from "../../util/duration";
import { shorten } from "../../util/log";
import { type CommandArguments, addQueueCommand } from "../client-command";
import { limitOption, withFilterOptions } from "../options";
import { tableOf } from "../output";
import type { Session } from "../session";
import { bodyOf, originOf } from "../wording";

type PeekFlags = MessageFilter & { limit: number; raw?: boolean };

const TEXT_SHOWN = 80;

export function addTo(program: Command): void {
  withFilterOptions(
    addQueueCommand(program, "peek <queue>", "list messages, hidden ones too", peek),
  ).addOption(limitOption());
}

async function peek(
  { emulator, location, show }: Session,
  [name]: CommandArguments,
  { state, search, limit, raw }: PeekFlags,
): Promise<void> {
  const queue = emulator.queue(name, location);
  // One more than is shown tells whether more fit.
  const [found, counts, clock] = await Promise.all([
    queue.messages({ state, search, limit: limit + 1 }),
    queue.counts(),
    emulator.clock.get(),
  ]);
  const messages = found.slice(0, limit);
  const more = found.length > limit ? `\nThe queue holds ${counts.total}. --limit shows more.` : "";
  const none = counts.total > 0 ? `No message fits. The queue holds ${counts.total}.` : "No messages.";
  show(messages, () => (messages.length > 0 ? messageTable(messages, clock.now, raw) + more : none));
}

function messageTable(messages: MessageInfo[], now: string, raw?: boolean): string {
  const until = (time: string): string => roughDuration(Math.max(0, Date.parse(time) - Date.parse(now)));
  return tableOf(messages, {
    ID: ({ id }) => id,
    STATE: ({ state, visibleAt }) =>
      state === "ready" || state === "buried" ? state : `${state} ${until(visibleAt)}`,
    "BLOCKED BY": ({ blockedBy }) => blockedBy,
    PRIORITY: ({ priority }) => priority?.toString(),
    GROUP: ({ group }) => group,
    DEQUEUES: ({ dequeueCount }) => dequeueCount,
    "EXPIRES IN": ({ expiresAt }) => (expiresAt ? until(expiresAt) : "never"),
    "DEAD LETTER FROM": originOf,
    "STORED AS": (message) => bodyOf(message, raw).form,
    TEXT: (message) => shorten(bodyOf(message, raw).text, TEXT_SHOWN),
  });
}
