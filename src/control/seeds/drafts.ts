import type { Engine } from "../../engine/engine";
import type { Draft } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import { DAY } from "../../support/units";
import { firstIllegalCharacter } from "../../xml/text";
import type { Dialect } from "../dialect";
import { invalid } from "../errors";
import { readDuration } from "../input";
import type { MessageDescription, NewMessage } from "../types";

export interface Shipment {
  drafts: Draft[];
  /** The attributes of the queue, if `openQueue` is going to write them. */
  attributes?: unknown;
  openQueue(): Queue;
}

/** Keeps the time of insertion after 1970. */
const MAX_AGE_MS = 50 * 365 * DAY;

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

/** In one step, so that all of it is stored or none, and only once it is known to fit. */
export function sendDrafts({ ledger }: Engine, shipments: Shipment[]): void {
  const messages = shipments.flatMap((shipment) => shipment.drafts);
  const queues = shipments.flatMap((shipment) => (shipment.attributes ? [shipment.attributes] : []));
  ledger.allOrNothing({ messages, queues }, () => {
    for (const shipment of shipments) {
      const queue = shipment.openQueue();
      for (const { body, options } of shipment.drafts) queue.send(body, options);
    }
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
