import type { Draft } from "../../engine/message";
import { DAY } from "../../support/units";
import { firstIllegalCharacter } from "../../xml/text";
import type { Dialect } from "../dialect";
import { invalid } from "../errors";
import { readDuration } from "../input";
import type { MessageDescription, NewMessage } from "../types";

/** Keeps the time of insertion after 1970. */
export const MAX_AGE_MS = 50 * 365 * DAY;

export function draftMessages(
  dialect: Dialect,
  messages: NewMessage[],
  queueAttributes: unknown,
  listPlace: string,
): Draft[] {
  return messages.map((message, index) => {
    const place = `${listPlace}[${index}]`;
    const description = typeof message === "object" ? message : { text: message };
    const options = {
      delayMs: readDuration(description.delay, `${place}.delay`),
      ageMs: readDuration(description.age, `${place}.age`, MAX_AGE_MS) ?? 0,
      dequeueCount: description.dequeueCount,
    };
    return dialect.draftMessage(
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
  if (base64) return Buffer.from(plain).toString("base64");
  const illegal = firstIllegalCharacter(plain);
  if (illegal)
    throw invalid(
      place,
      `the text has ${illegal}, which a message cannot hold. Encode it with "base64": true.`,
    );
  return plain;
}
