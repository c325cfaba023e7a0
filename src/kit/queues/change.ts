import { type Delivery, isHidden, type Message } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import { MAIN } from "../../protocols/parts";
import { ControlError, invalid } from "../../util/control-error";
import {
  inSlices,
  QUEUE_UNITS,
  TimedSlicer,
  WorkSlicer,
  UNITS_PER_WRITE,
  unitsOfText,
} from "../../util/slices";
import type { QueueChange } from "../seeds/changes";
import { draftMessages } from "../seeds/drafts";
import { storeChanges } from "../seeds/storing";
import type { NewMessage, SeedQueue } from "../seeds/schemas";
import type { CreatedQueue, EndedLease, MoveOptions, QueueInfo, QueueLocation } from "./schemas";
import { findMessage, nameOf, queueInfo, type MessageInput } from "./inspect";
import {
  type Account,
  accountFor,
  findQueue,
  type QueueInput,
  refuseOthersFields,
  type Scope,
} from "../scope";

type MessagesInput = QueueInput & { ids: string[] };

export function createQueue(scope: Scope, input: QueueInput & SeedQueue): QueueInfo {
  return createIn(scope, accountToCreateIn(scope, input), input.queue, input);
}

/** In order. It stops after one slice of work, or before a refusal, which is thrown only if it is the first name's. */
export function createQueues(
  scope: Scope,
  { names, skipExisting, ...fields }: QueueLocation & SeedQueue & { names: string[]; skipExisting?: boolean },
): CreatedQueue[] {
  const account = accountToCreateIn(scope, fields);
  const create = (name: string): CreatedQueue => {
    const existing = skipExisting && queueInTheWay(account, name, fields.region);
    return existing
      ? { queue: queueInfo(scope, account, existing), isNew: false }
      : { queue: createIn(scope, account, name, fields), isNew: true };
  };
  const done: CreatedQueue[] = [];
  const slicer = new WorkSlicer();
  for (const name of names) {
    try {
      done.push(create(name));
    } catch (error) {
      if (done.length === 0) throw error;
      break;
    }
    if (slicer.spend(QUEUE_UNITS)) break;
  }
  return done;
}

function accountToCreateIn(scope: Scope, fields: QueueLocation & SeedQueue): Account {
  const account = accountFor(scope, { protocol: fields.protocol ?? MAIN.name, account: fields.account });
  refuseOthersFields(account, "queue", fields, "queue");
  return account;
}

function queueInTheWay({ queues }: Account, name: string, region: string | undefined): Queue | undefined {
  return region === undefined ? queues.named(name)[0] : queues.get(name, region);
}

function createIn(scope: Scope, account: Account, name: string, description: SeedQueue): QueueInfo {
  const { adapter, queues } = account;
  const { region } = description;
  if (queueInTheWay(account, name, region))
    throw new ControlError("Conflict", `The queue "${name}" exists already.`, {
      reason: "queue-exists",
      queue: name,
    });
  const attributes = adapter.planQueue(queues, name, description, "queue", () => []);
  return queueInfo(scope, account, adapter.putQueue(queues, { name, region, attributes }, undefined));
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

export async function deleteMessages(scope: Scope, input: MessagesInput): Promise<{ count: number }> {
  let count = 0;
  await forEachMessage(scope, input, messagesNamed(scope, input), (queue, message) => {
    queue.delete(message);
    count++;
  });
  return { count };
}

export function endLease(scope: Scope, input: MessageInput): void {
  const { queue } = findQueue(scope, input);
  endLeaseOf(queue, findMessage(queue, input.id));
}

/** Gives the state that each was in. */
export async function endLeases(scope: Scope, input: MessagesInput): Promise<EndedLease[]> {
  const before: EndedLease[] = [];
  await forEachMessage(scope, input, messagesNamed(scope, input), (queue, message) => {
    before.push({ id: message.id, state: message.state });
    endLeaseOf(queue, message);
  });
  return before;
}

/** As if its time had run out: the holder's receipt works until someone else receives it. */
function endLeaseOf(queue: Queue, message: Message): void {
  if (isHidden(message)) queue.lease(message, 0);
}

/** By default all that are buried now, oldest burial first. */
export async function kickMessages(
  scope: Scope,
  { ids, ...input }: QueueInput & { ids?: string[] },
): Promise<{ count: number }> {
  const wanted = ids
    ? messagesNamed(scope, { ...input, ids })
    : [...findQueue(scope, input).queue.inState("buried")];
  let count = 0;
  await forEachMessage(scope, input, wanted, (queue, message) => {
    if (message.state !== "buried") return;
    queue.kick(message);
    count++;
  });
  return { count };
}

/** Call it before anything changes, so that a mistyped id leaves all of them as they were. */
function messagesNamed(scope: Scope, input: MessagesInput): Message[] {
  const { queue } = findQueue(scope, input);
  return [...new Set(input.ids)].map((id) => findMessage(queue, id));
}

/** In slices. It passes over those that other requests have removed in between. */
async function forEachMessage(
  scope: Scope,
  input: QueueInput,
  messages: Message[],
  change: (queue: Queue, message: Message) => void,
): Promise<void> {
  let { queue } = findQueue(scope, input);
  const slicer = new WorkSlicer();
  for (const { id } of messages) {
    const message = queue.find(id);
    if (message) scope.context.act(() => change(queue, message));
    if (!slicer.spend()) continue;
    await scope.sandbox.engine.written();
    ({ queue } = findQueue(scope, input));
  }
}

export async function moveMessages(
  scope: Scope,
  input: QueueInput & MoveOptions & { to: string },
): Promise<{ count: number; leased: number }> {
  if (input.to === input.queue) throw invalid("to", "it is the queue that the messages are in.");
  const { engine } = scope.sandbox;
  const newest = engine.usage.serial;
  const named = input.ids && messagesNamed(scope, { ...input, ids: input.ids });
  let { account, source, target } = endsOfMove(scope, input);
  const moved = { count: 0, leased: 0 };
  const rest = engine.restsBetweenSlices();
  const slicer = new TimedSlicer(UNITS_PER_WRITE);
  for (const { id, bodyBytes } of named ?? arrivedUpTo(newest, () => source)) {
    const message = source.find(id);
    const [delivery] = message && message.sequence <= newest ? source.read([message]) : [];
    if (delivery && isChosen(delivery, input)) {
      const { body, options } = account.adapter.prepareMove?.(delivery, source, target) ?? {
        body: delivery.body,
      };
      const changes = { ...options, ...(!input.keepDequeueCount && { dequeueCount: 0 }) };
      if (delivery.message.state === "leased") moved.leased++;
      scope.context.act(() => source.moveTo(target, { ...delivery, body }, changes));
      moved.count++;
    }
    // A move is a deletion and a send.
    if (!slicer.spend(1 + unitsOfText(bodyBytes))) continue;
    await rest();
    // Other requests have run in between.
    ({ account, source, target } = endsOfMove(scope, input));
  }
  return moved;
}

function endsOfMove(
  scope: Scope,
  input: QueueInput & { to: string },
): { account: Account; source: Queue; target: Queue } {
  const { account, queue: source } = findQueue(scope, input);
  const { queue: target } = findQueue(scope, {
    queue: input.to,
    ...nameOf(account, source),
    region: source.region ?? input.region,
  });
  return { account, source, target };
}

/** In order of arrival. The queue may change between any two. */
function* arrivedUpTo(lastSequence: number, queueNow: () => Queue): Generator<Message> {
  for (let after = 0; ;) {
    const [message] = queueNow().arrivedAfter(after);
    if (!message || message.sequence > lastSequence) return;
    after = message.sequence;
    yield message;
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
