// What becomes of a message once its subscribers have answered.
import { NoRoomError } from "../../../engine/budget";
import type { Engine } from "../../../engine/engine";
import type { Message } from "../../../engine/message";
import { SECOND } from "../../../util/units";
import { PUSH } from "../limits";
import { type Headers, type IronDelivery, type IronQueue, projectOf } from "../model";
import { draftOf, post } from "../posting";
import { answerOf, type PushAnswer } from "./http-post";
import {
  forgetProgress,
  hasTriesLeft,
  pendingOf,
  type PushProgress,
  progressOf,
  saveProgress,
  statusOf,
  withStatus,
} from "./progress";
import { keepRecord } from "./records";

export interface PushAttempt extends PushAnswer {
  subscriber: string;
}

const ACCEPTED = 202;
const LOOP_DETECTED = 508;
const NO_ROOM = 503;

export function isSuccess({ code }: PushAnswer): boolean {
  return code >= 200 && code < 300;
}

/** Ends a round. The message leaves, or waits `retries_delay` for its retry or its acknowledgement. */
export function settleRound(
  engine: Engine,
  queue: IronQueue,
  delivery: IronDelivery,
  attempts: PushAttempt[],
): void {
  const { message } = delivery;
  let progress = progressOf(queue, message.id);
  for (const attempt of attempts) {
    const { subscriber: name, code, msg } = attempt;
    const before = statusOf(progress, name);
    // A subscriber may acknowledge before it answers.
    const isDone = before.status === "deleted" || (isSuccess(attempt) && code !== ACCEPTED);
    const status = isDone ? "deleted" : code === ACCEPTED ? "reserved" : "retrying";
    const tried = { tries: before.tries + 1, code, msg, triedAt: engine.clock.now() };
    progress = withStatus(queue, progress, { name, status, ...tried });
  }
  if (attempts.length > 0) progress = { ...progress, rounds: progress.rounds + 1 };
  const isPending = pendingOf(queue, progress).length > 0;
  const mayStillCome = hasTriesLeft(queue, progress) || attempts.some(({ code }) => code === ACCEPTED);
  if (!isPending || (!mayStillCome && reportFailure(engine, queue, delivery, progress)))
    return finish(engine, queue, delivery, progress);
  saveProgress(queue, message.id, progress);
  queue.release(message, queue.attributes.push!.retries_delay * SECOND);
}

export function acknowledgePush(engine: Engine, queue: IronQueue, message: Message, name: string): void {
  const before = progressOf(queue, message.id);
  const progress = withStatus(queue, before, { ...statusOf(before, name), status: "deleted" });
  saveProgress(queue, message.id, progress);
  // It may leave no event, and must not be taken for a request that did nothing.
  engine.events.actor?.noteChanged(message.id);
  // A round that is under way finishes it, with the answers.
  if (message.state === "leased" || pendingOf(queue, progress).length > 0) return;
  for (const delivery of queue.read([message])) finish(engine, queue, delivery, progress);
}

/** Posts to another queue of the project, on behalf of `delivery`. */
export function forward(
  engine: Engine,
  queue: IronQueue,
  delivery: IronDelivery,
  { target, text, headers }: { target: string; text: string; headers?: Headers },
): PushAnswer {
  const hops = (delivery.body.properties?.hops ?? 0) + 1;
  if (hops > PUSH.maxHops) return answerOf(LOOP_DETECTED);
  try {
    post(engine, projectOf(queue), target, [draftOf(text, { headers, hops })]);
    return answerOf(200);
  } catch (error) {
    if (error instanceof NoRoomError) return answerOf(NO_ROOM);
    throw error;
  }
}

/** False if the error queue has no room, in which case the message must stay. */
function reportFailure(
  engine: Engine,
  queue: IronQueue,
  delivery: IronDelivery,
  progress: PushProgress,
): boolean {
  const target = queue.attributes.push!.error_queue;
  if (!target) return true;
  const { message, body } = delivery;
  const subscribers = pendingOf(queue, progress).map(({ name, url }) => {
    const { code = 0, msg = "" } = statusOf(progress, name);
    return { name, url, code, msg };
  });
  const headers = body.properties?.headers ?? {};
  const text = JSON.stringify({ source_msg_id: message.id, body: body.text, headers, subscribers });
  return forward(engine, queue, delivery, { target, text }).code !== NO_ROOM;
}

function finish(engine: Engine, queue: IronQueue, delivery: IronDelivery, progress: PushProgress): void {
  const { message } = delivery;
  const isDelivered = pendingOf(queue, progress).length === 0;
  if (engine.duplicates.isOwed(message) && isDelivered) {
    forgetProgress(queue, message.id);
    return queue.release(message, 0);
  }
  const statuses = progress.statuses.map((one) =>
    one.status === "retrying" || one.status === "reserved" ? { ...one, status: "error" as const } : one,
  );
  keepRecord(engine, queue, delivery, { ...progress, statuses });
  queue.delete(message, isDelivered ? "delivered" : "given-up");
}
