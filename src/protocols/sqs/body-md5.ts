import { hash } from "node:crypto";
import type { Message } from "../../engine/message";
import { KIB } from "../../util/units";
import type { SqsQueue } from "./model";

/** For a shorter text, the digest is not worth its memory. */
const MIN_KEPT_LENGTH = 16 * KIB;

/** SQS has no way to change a message's text. */
const digests = new WeakMap<Message, string>();

/** Of the text of the message with this id. That of a long one is worked out once. */
export function md5OfBody(queue: SqsQueue, id: string, text: string): string {
  const message = text.length < MIN_KEPT_LENGTH ? undefined : queue.find(id);
  const digest = (message && digests.get(message)) ?? hash("md5", text);
  if (message) digests.set(message, digest);
  return digest;
}
