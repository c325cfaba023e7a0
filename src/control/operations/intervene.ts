import { type Delivery, isHidden } from "../../engine/message";
import { take } from "../../engine/sorted";
import { MAIN, type ProtocolName } from "../../protocols/parts";
import { ControlError, invalid } from "../../shapes/errors";
import { nextTurn } from "../../support/real-time";
import { draftMessages } from "../seeds/drafts";
import type { MoveOptions, NewMessage, Page, QueueInfo, SeedQueue } from "../shapes";
import { findMessage, getQueue, nameOf, type MessageInput, readPage } from "./inspect";
import { accountFor, findQueue, type QueueInput, refuseOthersFields, type Scope } from "./scope";

const MESSAGES_PER_MOVE = 1000;

export function createQueue(scope: Scope, input: QueueInput & SeedQueue): QueueInfo {
  const { protocol = MAIN.name as ProtocolName } = input;
  const account = accountFor(scope, { ...input, protocol });
  const { dialect, queues } = account;
  refuseOthersFields(account, "queue", input, "queue");
  if (
    input.region === undefined ? queues.named(input.queue).length > 0 : queues.get(input.queue, input.region)
  )
    throw new ControlError("Conflict", `The queue "${input.queue}" exists already.`);
  dialect.planQueue(queues, input.queue, input, "queue", []).apply();
  return getQueue(scope, { ...input, protocol });
}

export function deleteQueue(scope: Scope, input: QueueInput): void {
  const { account, queue } = findQueue(scope, input);
  account.queues.delete(queue);
}

export function clearQueue(scope: Scope, input: QueueInput): void {
  findQueue(scope, input).queue.clear();
}

export function sendMessages(
  scope: Scope,
  input: QueueInput & { messages: NewMessage[] },
): { count: number } {
  const { account, queue } = findQueue(scope, input);
  const drafts = draftMessages(account, input.messages, queue.attributes, "messages");
  const { ledger } = scope.realm.engine;
  if (account.dialect.send) return { count: account.dialect.send(ledger, queue, drafts) };
  ledger.allOrNothing({ messages: drafts }, () =>
    drafts.forEach(({ body, options }) => queue.send(body, options)),
  );
  return { count: drafts.length };
}

export function deleteMessage(scope: Scope, input: MessageInput): void {
  const { queue } = findQueue(scope, input);
  queue.delete(findMessage(queue, input.id));
}

/** As if its time had run out: the holder's receipt works until someone else receives it. */
export function endLease(scope: Scope, input: MessageInput): void {
  const { queue } = findQueue(scope, input);
  const message = findMessage(queue, input.id);
  if (isHidden(message)) queue.lease(message, 0);
}

/** By default all that are buried now, oldest burial first. */
export async function kickMessages(
  scope: Scope,
  input: QueueInput & { ids?: string[] },
): Promise<{ count: number }> {
  const { queue: first } = findQueue(scope, input);
  const wanted = input.ids?.map((id) => findMessage(first, id)) ?? [...first.inState("buried")];
  let count = 0;
  for (const [index, { id }] of wanted.entries()) {
    const { queue } = findQueue(scope, input);
    const message = queue.find(id);
    if (message?.state !== "buried") continue;
    scope.passage.act(() => queue.kick(message));
    count++;
    if (index % MESSAGES_PER_MOVE === MESSAGES_PER_MOVE - 1)
      await Promise.all([scope.realm.engine.written(), nextTurn()]);
  }
  return { count };
}

export async function moveMessages(
  scope: Scope,
  input: QueueInput & MoveOptions & { to: string },
): Promise<{ count: number }> {
  if (input.to === input.queue) throw invalid("to", "it is the queue that the messages are in.");
  const { engine } = scope.realm;
  const newest = engine.ledger.serial;
  const ids = input.ids && new Set(input.ids);
  const { queue: first } = findQueue(scope, input);
  for (const id of ids ?? []) findMessage(first, id);

  // In slices, looking the queues up afresh, because other requests run in between.
  let cursor: string | undefined = "0";
  for (let count = 0; ; await engine.written()) {
    if (ids ? ids.size === 0 : cursor === undefined || Number(cursor) > newest) return { count };
    const { account, queue: source } = findQueue(scope, input);
    const { queue: target } = findQueue(scope, {
      queue: input.to,
      ...nameOf(account, source),
      region: source.region ?? input.region,
    });
    const chosen = ids && take(ids, MESSAGES_PER_MOVE / 100);
    for (const id of chosen ?? []) ids!.delete(id);
    const page: Page<Delivery> = chosen
      ? { messages: source.read(chosen.flatMap((id) => source.find(id) ?? [])) }
      : readPage(source, { cursor, limit: MESSAGES_PER_MOVE });
    cursor = page.nextCursor;
    const deliveries = page.messages.filter(
      (delivery) => delivery.message.sequence <= newest && isChosen(delivery, input),
    );
    for (const delivery of deliveries) {
      const { body, options } = account.dialect.prepareMove?.(delivery, source, target) ?? {
        body: delivery.body,
      };
      const changes = { ...options, ...(!input.keepDequeueCount && { dequeueCount: 0 }) };
      scope.passage.act(() => source.moveTo(target, { ...delivery, body }, changes));
      count++;
    }
  }
}

function isChosen(
  { message, body: { origin, originRegion } }: Delivery,
  { state = message.state as MoveOptions["state"], deadLetteredFrom, region }: QueueInput & MoveOptions,
): boolean {
  if (message.state !== state) return false;
  if (deadLetteredFrom === undefined) return true;
  return origin === deadLetteredFrom && (originRegion ?? region) === (region ?? originRegion);
}
