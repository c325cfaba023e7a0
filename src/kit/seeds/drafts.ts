import type { Draft, SendOptions } from "../../engine/message";
import { type WorkSlicer, type Slices, unitsOfText } from "../../util/slices";
import { DAY } from "../../util/units";
import { refuseOthersFields, type EnabledProtocol } from "../scope";
import { invalid } from "../../util/control-error";
import { readDuration } from "../../util/schema/checks";
import type { MessageDescription, NewMessage } from "./schemas";

/** Keeps the time of insertion after 1970. */
export const MAX_AGE_MS = 50 * 365 * DAY;

/** `complete` is for a send, where the queue may have rules of its own. */
export function* draftMessages(
  protocol: EnabledProtocol,
  messages: NewMessage[],
  { attributes, listPath, slicer }: { attributes: unknown; listPath: string; slicer: WorkSlicer },
  complete?: (draft: Draft, path: string) => void,
): Slices<Draft[]> {
  const drafts: Draft[] = [];
  for (const message of messages) {
    const path = `${listPath}[${drafts.length}]`;
    const description = typeof message === "object" ? message : { text: message };
    const draft = draftMessage(protocol, description, attributes, path);
    complete?.(draft, path);
    // Options are more than half of a short draft's memory, and most messages of a long list have the same.
    const previous = drafts.at(-1)?.options;
    if (previous && areSame(previous, draft.options)) draft.options = previous;
    drafts.push(draft);
    if (slicer.spend(unitsOfText(draft.body.text.length))) yield;
  }
  return drafts;
}

function areSame(first: SendOptions, second: SendOptions): boolean {
  const fields = [...Object.keys(first), ...Object.keys(second)] as (keyof SendOptions)[];
  return fields.every((field) => first[field] === second[field]);
}

function draftMessage(
  protocol: EnabledProtocol,
  description: MessageDescription,
  attributes: unknown,
  path: string,
): Draft {
  refuseOthersFields(protocol, "message", description, path);
  const options = {
    delayMs: readDuration(description.delay, `${path}.delay`),
    ageMs: readDuration(description.age, `${path}.age`, MAX_AGE_MS),
    dequeueCount: description.dequeueCount,
  };
  const draft = { body: { text: textOf(description, path) }, options };
  return protocol.adapter.draftMessage(draft, description, attributes, path);
}

function textOf({ text, json, base64 }: MessageDescription, path: string): string {
  if ((text === undefined) === (json === undefined))
    throw invalid(path, 'a message needs exactly one of "text" and "json".');
  const plain = text === undefined ? JSON.stringify(json) : String(text);
  return base64 ? Buffer.from(plain).toString("base64") : plain;
}
