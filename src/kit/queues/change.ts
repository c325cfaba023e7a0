import { type Delivery, isHidden } from "../../engine/message";
import { take } from "../../engine/sorted";
import { MAIN, type ProtocolName } from "../../protocols/parts";
import { ControlError, invalid } from "../../util/control-error";
import { inSlices, WorkSlicer, UNITS_PER_SLICE, UNITS_PER_WRITE } from "../../util/slices";
import type { QueueChange } from "../seeds/changes";
import { draftMessages } from "../seeds/drafts";
import { storeChanges } from "../seeds/storing";
import type { NewMessage, SeedQueue } from "../seeds/schemas";
import type { MoveOptions, Page, QueueInfo } from "./schemas";
import { findMessage, getQueue, nameOf, type MessageInput, readPage } from "./inspect";
import { accountFor, findQueue, type QueueInput, refuseOthersFields, type Scope } from "../scope";

/** A move is a deletion and a send. */
const MOVES_PER_SLICE = UNITS_PER_WRITE / 2;

export function createQueue(scope: Scope, input: QueueInput & SeedQueue): QueueInfo {
  const { protocol = MAIN.name as ProtocolName } = input;
  const account = accountFor(scope, { ...input, protocol });
  const { adapter, queues } = account;
  refuseOthersFields(account, "queue", input, "queue");
  if (
    input.region === undefined ? queues.named(input.queue).length > 0 : queues.get(input.queue, input.region)
  )
    throw new ControlError("Conflict", `The queue "${input.queue}" exists already.`, {
      reason: "queue-exists",
      queue: input.queue,
    });
  const attributes = adapter.planQueue(queues, input.queue, input, "queue", () => []);
  adapter.putQueue(queues, { name: input.queue, region: input.region, attributes }, undefined);
  return getQueue(scope, { ...input, protocol });
}

export function deleteQueue(scope: Scope, input: QueueInput): void {
  const { account, queue } = findQueue(scope, input);
  account.queues.delete(queue);
}

export function clearQueue(scope: Scope, input: QueueInput): void {
  findQueue(scope, input).queue.clear();
}

export async function sendMessages(
  scope: Scope,
  input: QueueInput & { messages: NewMessage[] },
): Promise<{ count: number }> {
  const { account, queue } = findQueue(scope, input);
  const drafting = { attributes: queue.attributes, listPath: "messages", slicer: new WorkSlicer() };
  const drafts = await inSlices(
    draftMessages(account, input.messages, drafting, (draft, path) =>
      account.adapter.sending?.prepare(queue, draft, path),
    ),
  );
  const { name, region } = queue;
  const change: QueueChange = {
    protocol: account.protocol.name,
    account: account.name,
    name,
    region,
    drafts,
    isSend: true,
  };
  const requireQueue = (): void => {
    if (queue.isDeleted) throw new ControlError("NotFound", `The queue "${name}" was deleted meanwhile.`);
  };
  return { count: await storeChanges(scope, [change], requireQueue) };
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
  let queue = first;
  const slicer = new WorkSlicer();
  for (const { id } of wanted) {
    const message = queue.find(id);
    if (message?.state !== "buried") continue;
    scope.context.act(() => queue.kick(message));
    count++;
    if (!slicer.spend()) continue;
    await scope.sandbox.engine.written();
    ({ queue } = findQueue(scope, input));
  }
  return { count };
}

export async function moveMessages(
  scope: Scope,
  input: QueueInput & MoveOptions & { to: string },
): Promise<{ count: number }> {
  if (input.to === input.queue) throw invalid("to", "it is the queue that the messages are in.");
  const { engine } = scope.sandbox;
  const newest = engine.usage.serial;
  const ids = input.ids && new Set(input.ids);
  const { queue: first } = findQueue(scope, input);
  for (const id of ids ?? []) findMessage(first, id);

  // In slices, looking the queues up afresh, because other requests run in between.
  const rest = engine.restsBetweenSlices();
  let cursor: string | undefined = "0";
  for (let count = 0; ; await rest()) {
    if (ids ? ids.size === 0 : cursor === undefined || Number(cursor) > newest) return { count };
    const { account, queue: source } = findQueue(scope, input);
    const { queue: target } = findQueue(scope, {
      queue: input.to,
      ...nameOf(account, source),
      region: source.region ?? input.region,
    });
    const chosen = ids && take(ids, UNITS_PER_SLICE / 100);
    for (const id of chosen ?? []) ids!.delete(id);
    const page: Page<Delivery> = chosen
      ? { messages: source.read(chosen.flatMap((id) => source.find(id) ?? [])) }
      : readPage(source, { cursor, limit: MOVES_PER_SLICE });
    cursor = page.nextCursor;
    const deliveries = page.messages.filter(
      (delivery) => delivery.message.sequence <= newest && isChosen(delivery, input),
    );
    for (const delivery of deliveries) {
      const { body, options } = account.adapter.prepareMove?.(delivery, source, target) ?? {
        body: delivery.body,
      };
      const changes = { ...options, ...(!input.keepDequeueCount && { dequeueCount: 0 }) };
      scope.context.act(() => source.moveTo(target, { ...delivery, body }, changes));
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
