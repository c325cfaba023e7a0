// What a consumer does with a message that it has received.
import { SECOND } from "../../../util/units";
import { invalidValue, missing, type SqsError } from "../errors";
import type { SqsParameters } from "../input";
import { isFifo, MAX_VISIBILITY_SECONDS, type SqsQueue } from "../model";
import { decodeReceipt } from "../receipts";
import { entriesOf, forEachEntry } from "./batch";
import { type SqsCall, type SqsResult, queueOf, readVisibilitySeconds } from "./call";

export function deleteMessage(call: SqsCall): void {
  remove(queueOf(call), call.input);
}

export function deleteMessageBatch(call: SqsCall): SqsResult {
  const queue = queueOf(call);
  return forEachEntry(call, entriesOf(call), (entry) => remove(queue, entry));
}

export function changeMessageVisibility(call: SqsCall): void {
  changeLease(call, queueOf(call), call.input);
}

export function changeMessageVisibilityBatch(call: SqsCall): SqsResult {
  const queue = queueOf(call);
  return forEachEntry(call, entriesOf(call), (entry) => changeLease(call, queue, entry));
}

/** On a standard queue a handle from before the latest receive succeeds and deletes nothing, as AWS warns. */
function remove(queue: SqsQueue, input: SqsParameters): void {
  const handle = input.required("ReceiptHandle");
  const { messageId, token } = decodeReceipt(queue.name, handle);
  const message = queue.find(messageId);
  if (!message) return;
  if (isFifo(queue.name) && (message.token !== token || message.state !== "leased")) throw expired(handle);
  if (message.token === token) queue.acknowledge(message);
}

function changeLease({ engine }: SqsCall, queue: SqsQueue, input: SqsParameters): void {
  const handle = input.required("ReceiptHandle");
  const seconds = readVisibilitySeconds(input);
  if (seconds === undefined) throw missing("VisibilityTimeout");
  const { messageId, token, receivedAt } = decodeReceipt(queue.name, handle);
  const message = queue.find(messageId);
  // A standard queue takes the handle of any receive, not only the latest.
  if (!message || (isFifo(queue.name) && message.token !== token)) {
    throw invalidValue(
      "ReceiptHandle",
      handle,
      "Message does not exist or is not available for visibility timeout change.",
    );
  }
  if (isFifo(queue.name) && message.state !== "leased") throw expired(handle);
  if (
    seconds > 0 &&
    Math.floor((engine.clock.now() - receivedAt) / SECOND) + seconds > MAX_VISIBILITY_SECONDS
  ) {
    throw invalidValue(
      "VisibilityTimeout",
      seconds,
      `Total VisibilityTimeout for the message is beyond the limit [${MAX_VISIBILITY_SECONDS} seconds]`,
    );
  }
  queue.lease(message, seconds * SECOND);
}

function expired(handle: string): SqsError {
  return invalidValue("ReceiptHandle", handle, "The receipt handle has expired.");
}
