import { take } from "../../../engine/sorted";
import { longPoll } from "../../../sandbox/long-poll";
import { SECOND } from "../../../util/units";
import { badRequest, IronError } from "../errors";
import { readHeaders, webhookHeaders } from "../headers";
import { reservationOf } from "../ids";
import { textOf } from "../input";
import { DEFAULTS, RANGES } from "../limits";
import { type IronDelivery, type IronDraft, type IronQueue, queuesOf } from "../model";
import { draftOf, post } from "../posting";
import { recordOf } from "../push/records";
import { applySettings, DEFAULT_SETTINGS } from "../settings";
import { type IronMqCall, type ResponseBody, queueOf } from "./call";

export function postMessages(call: IronMqCall): ResponseBody {
  const { input } = call;
  const entries = input.list("messages") ?? input.missing("messages");
  if (entries.length === 0) input.refuse("messages", "must have at least one message");
  const drafts = entries.map((entry) =>
    draftOf(
      entry.filled("body") ?? entry.missing("body"),
      { headers: readHeaders(entry, "push_headers") },
      (entry.integer("delay") ?? 0) * SECOND,
    ),
  );
  return postAll(call, drafts);
}

export function postWebhook(call: IronMqCall): ResponseBody {
  const text = textOf(call.body) || call.input.missing("A request body");
  return postAll(call, [draftOf(text, { headers: webhookHeaders(call.exchange.incoming.rawHeaders) })]);
}

export async function reserveMessages(call: IronMqCall): Promise<ResponseBody> {
  const { input, exchange } = call;
  const queue = queueOf(call);
  if (queue.attributes.push) throw badRequest("Messages cannot be reserved from a push queue.");
  const count = input.integer("n") ?? DEFAULTS.n;
  const timeout = input.integer("timeout");
  const deletes = input.flag("delete");
  const attempt = (): object[] | undefined => {
    if (queue.isDeleted) throw new IronError("QueueNotFound");
    makeDeadLetterQueueIfDue(call, queue);
    const deliveries = queue.receive(count, (timeout ?? queue.attributes.message_timeout) * SECOND, exchange);
    if (deliveries.length === 0) return undefined;
    for (const { message } of deletes ? deliveries : []) {
      const stored = queue.find(message.id);
      if (stored) queue.acknowledge(stored);
    }
    return deliveries.map((one) => ({ ...describe(one), reservation_id: reservationOf(one.message) }));
  };
  return {
    messages: (await longPoll(exchange, [queue], (input.integer("wait") ?? 0) * SECOND, attempt)) ?? [],
  };
}

export function peekMessages(call: IronMqCall): ResponseBody {
  const queue = queueOf(call);
  const messages = take(queue.inState("ready"), call.query.integer("n") ?? DEFAULTS.n);
  return { messages: queue.readFor(call.exchange.memory, messages).map(describe) };
}

export function getMessage(call: IronMqCall): ResponseBody {
  const queue = queueOf(call);
  const message = queue.find(call.id);
  const [delivery] = queue.readFor(call.exchange.memory, message ? [message] : []);
  const found = delivery ? describe(delivery) : recordOf(queue, call.id)?.message;
  if (!found) throw new IronError("MessageNotFound");
  return { message: found };
}

function postAll({ engine, project, name }: IronMqCall, drafts: IronDraft[]): ResponseBody {
  return { ids: post(engine, project, name, drafts), msg: "Messages put on queue." };
}

/** The engine moves a message only to a queue that exists. */
function makeDeadLetterQueueIfDue({ engine, project }: IronMqCall, queue: IronQueue): void {
  const { deadLetter } = queue.policy;
  if (!deadLetter || queue.deadLetterQueue) return;
  const next = take(queue.inState("ready"), RANGES.n.max);
  if (next.some(({ dequeueCount }) => dequeueCount >= deadLetter.maxReceives))
    applySettings(queuesOf(engine, project), deadLetter.queue, DEFAULT_SETTINGS);
}

function describe({ message, body }: IronDelivery): object {
  return { id: message.id, body: body.text, reserved_count: message.dequeueCount };
}
