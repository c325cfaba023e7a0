import type { Draft } from "../../engine/message";
import { DAY } from "../../support/units";
import { refuseOthersFields, type Served } from "../operations/scope";
import { invalid } from "../../shapes/errors";
import { readDuration } from "../../shapes/checks";
import type { MessageDescription, NewMessage } from "../shapes";

/** Keeps the time of insertion after 1970. */
export const MAX_AGE_MS = 50 * 365 * DAY;

export function draftMessages(
  served: Served,
  messages: NewMessage[],
  queueAttributes: unknown,
  listPlace: string,
): Draft[] {
  return messages.map((message, index) => {
    const place = `${listPlace}[${index}]`;
    const description = typeof message === "object" ? message : { text: message };
    refuseOthersFields(served, "message", description, place);
    const options = {
      delayMs: readDuration(description.delay, `${place}.delay`),
      ageMs: readDuration(description.age, `${place}.age`, MAX_AGE_MS) ?? 0,
      dequeueCount: description.dequeueCount,
    };
    return served.dialect.draftMessage(
      { body: { text: textOf(description, place) }, options },
      description,
      queueAttributes,
      place,
    );
  });
}

function textOf({ text, json, base64 }: MessageDescription, place: string): string {
  if ((text === undefined) === (json === undefined))
    throw invalid(place, 'a message needs exactly one of "text" and "json".');
  const plain = text === undefined ? JSON.stringify(json) : String(text);
  return base64 ? Buffer.from(plain).toString("base64") : plain;
}
