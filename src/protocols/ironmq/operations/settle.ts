// What a client does with a reservation.
import type { Message } from "../../../engine/message";
import { SECOND } from "../../../util/units";
import { badRequest, IronError } from "../errors";
import { reservationOf } from "../ids";
import type { RequestFields } from "../input";
import type { IronQueue } from "../model";
import { acknowledgePush } from "../push/outcome";
import { progressOf, statusOf } from "../push/progress";
import { recordOf } from "../push/records";
import { type IronMqCall, type ResponseBody, queueOf } from "./call";

/** A message that a request names, with the reservation or subscriber that it gives for it. */
interface ReservationClaim {
  id: string;
  reservation: string | undefined;
  subscriber: string | undefined;
}

export function claimsOf({ id, input, query }: IronMqCall): ReservationClaim[] {
  const claimIn = (entry: RequestFields, claimed: string): ReservationClaim => ({
    id: claimed,
    reservation: entry.filled("reservation_id") ?? query.filled("reservation_id"),
    subscriber: entry.filled("subscriber_name") ?? query.filled("subscriber_name"),
  });
  if (id) return [claimIn(input, id)];
  return (input.list("ids", "id") ?? []).map((entry) =>
    claimIn(entry, entry.filled("id") ?? entry.missing("id")),
  );
}

/** One or a batch, of which all go or none. */
export function deleteMessages(call: IronMqCall): ResponseBody {
  const queue = queueOf(call);
  const claims = claimsOf(call);
  for (const claim of claims) checkDelete(call, queue, claim);
  for (const { id, subscriber } of claims) {
    // It is gone if the batch has it twice, or if its push had finished.
    const message = queue.find(id);
    if (!message) continue;
    if (queue.attributes.push && subscriber) acknowledgePush(call.engine, queue, message, subscriber);
    else queue.acknowledge(message);
  }
  return { msg: "Deleted" };
}

export function touchMessage(call: IronMqCall): ResponseBody {
  const timeout = call.input.integer("timeout");
  const { queue, message } = reservedBy(call);
  message.dequeueCount++;
  queue.update(message, (timeout ?? queue.attributes.message_timeout) * SECOND);
  return { reservation_id: reservationOf(message), msg: "Touched" };
}

export function releaseMessage(call: IronMqCall): ResponseBody {
  const delay = call.input.integer("delay") ?? 0;
  const { queue, message } = reservedBy(call);
  queue.release(message, delay * SECOND);
  return { msg: "Released" };
}

function reservedBy(call: IronMqCall): { queue: IronQueue; message: Message } {
  const queue = queueOf(call);
  if (queue.attributes.push) throw badRequest("A push queue's messages cannot be touched or released.");
  const { id, reservation } = claimsOf(call)[0]!;
  const message = messageIn(queue, id);
  checkReservation(message, reservation, isReserved(call, message));
  return { queue, message };
}

function checkDelete(
  call: IronMqCall,
  queue: IronQueue,
  { id, reservation, subscriber }: ReservationClaim,
): void {
  const { push } = queue.attributes;
  if (push && !queue.find(id) && recordOf(queue, id)) return;
  const message = messageIn(queue, id);
  if (push && (subscriber ?? reservation)) {
    if (!push.subscribers.some(({ name }) => name === subscriber))
      throw badRequest("subscriber_name must name one of the queue's subscribers.");
    const { status } = statusOf(progressOf(queue, id), subscriber!);
    const isAwaited = message.state === "delayed" && (status === "reserved" || status === "deleted");
    checkReservation(message, reservation, isAwaited || isReserved(call, message));
  } else if (reservation !== undefined || message.state === "leased") {
    checkReservation(message, reservation, isReserved(call, message));
  }
}

function messageIn(queue: IronQueue, id: string): Message {
  const message = queue.find(id);
  if (!message) throw new IronError("MessageNotFound");
  return message;
}

/** A message that a fault is about to deliver again is ready, though its reservation has not lapsed. */
function isReserved({ engine }: IronMqCall, message: Message): boolean {
  return message.state === "leased" || engine.duplicates.isOwed(message);
}

function checkReservation(message: Message, reservation: string | undefined, isCurrent: boolean): void {
  if (reservation === undefined) throw new IronError("ReservationRequired");
  if (!isCurrent || reservation !== reservationOf(message)) throw new IronError("ReservationTimedOut");
}
