import type { Draft } from "../../engine/message";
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
  served: EnabledProtocol,
  messages: NewMessage[],
  { attributes, listPlace, slicer }: { attributes: unknown; listPlace: string; slicer: WorkSlicer },
  complete?: (draft: Draft, place: string) => void,
): Slices<Draft[]> {
  const drafts: Draft[] = [];
  for (const message of messages) {
    const place = `${listPlace}[${drafts.length}]`;
    const draft = draftMessage(
      served,
      typeof message === "object" ? message : { text: message },
      attributes,
      place,
    );
    complete?.(draft, place);
    drafts.push(draft);
    if (slicer.spend(unitsOfText(draft.body.text.length))) yield;
  }
  return drafts;
}

function draftMessage(
  served: EnabledProtocol,
  description: MessageDescription,
  attributes: unknown,
  place: string,
): Draft {
  refuseOthersFields(served, "message", description, place);
  const options = {
    delayMs: readDuration(description.delay, `${place}.delay`),
    ageMs: readDuration(description.age, `${place}.age`, MAX_AGE_MS),
    dequeueCount: description.dequeueCount,
  };
  return served.adapter.draftMessage(
    { body: { text: textOf(description, place) }, options },
    description,
    attributes,
    place,
  );
}

function textOf({ text, json, base64 }: MessageDescription, place: string): string {
  if ((text === undefined) === (json === undefined))
    throw invalid(place, 'a message needs exactly one of "text" and "json".');
  const plain = text === undefined ? JSON.stringify(json) : String(text);
  return base64 ? Buffer.from(plain).toString("base64") : plain;
}
