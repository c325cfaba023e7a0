// What a failed test prints about its emulator. It is worded here, so that clients in any language only print it.
import { printable } from "../../util/log";
import type { Scope } from "../scope";
import { findings } from "./findings";
import { trace } from "./trace";
import { describeFindings, storyOf } from "./wording";

const MESSAGES_SHOWN = 10;

export async function getPostmortem(scope: Scope): Promise<{ text?: string }> {
  const found = await findings(scope);
  const { messages } = await trace(scope, {});
  const suspects = new Set(found.flatMap(({ messageIds }) => messageIds));
  const shown = messages
    .toSorted((one, other) => Number(suspects.has(other.id)) - Number(suspects.has(one.id)))
    .slice(0, MESSAGES_SHOWN);
  const parts = [
    describeFindings(found),
    storyOf(shown),
    messages.length > shown.length && "There are more messages. emulator.trace(idOrText) tells of any one.",
    scope.kit.workers?.lastLines.map(printable).join("\n"),
  ].filter(Boolean);
  return parts.length > 0 ? { text: ["What happened in the emulator", ...parts].join("\n\n") } : {};
}
