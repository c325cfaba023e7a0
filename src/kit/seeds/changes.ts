// What a seed or a send does to the queues, once all of it has been checked.
import { isDeepStrictEqual } from "node:util";
import type { Engine } from "../../engine/engine";
import type { PlannedWrites } from "../../engine/usage";
import type { Memo } from "../../engine/memos";
import type { Draft } from "../../engine/message";
import type { Namespace } from "../../engine/namespace";
import type { Queue } from "../../engine/queue";
import type { KitAdapter } from "../../protocols/kit-adapter";
import { WorkSlicer, QUEUE_UNITS, type Slices, UNITS_PER_WRITE, unitsOfText } from "../../util/slices";
import { END_OF_TIME } from "../../util/units";

/** It may be stored as pending work, so it is JSON, and its field names are part of the data format. */
export interface QueueChange {
  protocol: string;
  account: string;
  name: string;
  region: string | undefined;
  /** Makes the queue, or changes it. Without it, the change does nothing to a queue that has gone. */
  shape?: QueueDefinition;
  drafts: Draft[];
  /** Whether the queue's rules for senders apply. */
  isSend?: true;
  memo?: Memo;
  /**
   * For a change that is cut into parts. The first leaves a memo with this key on the queue, and the others go where
   * that is. So a clear or a deletion in between takes the rest with it, as if it had come after the last.
   */
  thread?: { key: string; part: "first" | "middle" | "last" };
}

export interface QueueDefinition {
  attributes: object;
  /** What they were planned from, since a client may make or change the queue meanwhile. */
  description: object;
  earlierAttributes: unknown;
  /** Whether a queue of its name in another region, or in none, would do as well. */
  fitsAnyRegion: boolean;
}

/** As many changes as are made in one step. */
export interface ChangeBatch {
  changes: QueueChange[];
  costBytes: number;
}

export function* sliceChanges({ usage }: Engine, all: QueueChange[]): Slices<ChangeBatch[]> {
  const slices: ChangeBatch[] = [];
  const slicer = new WorkSlicer(UNITS_PER_WRITE);
  // This writes nothing yet, so it plans several batches before it yields.
  const planning = new WorkSlicer();
  let changes: QueueChange[] = [];
  function* endSlice(): Slices<void> {
    slices.push({ changes, costBytes: usage.costOf(additionsOf(changes)) });
    changes = [];
    if (planning.spend(UNITS_PER_WRITE)) yield;
  }
  for (const { drafts, ...whole } of all) {
    let part: QueueChange = { ...whole, drafts: [] };
    if (slicer.spend(QUEUE_UNITS)) yield* endSlice();
    changes.push(part);
    for (const draft of drafts) {
      if (slicer.spend(unitsOfText(draft.body.text.length))) {
        const key = part.thread?.key ?? `filling ${usage.nextSerial()}`;
        part.thread = { key, part: part.thread ? "middle" : "first" };
        yield* endSlice();
        part = { ...whole, shape: undefined, memo: undefined, thread: { key, part: "last" }, drafts: [] };
        changes.push(part);
      }
      part.drafts.push(draft);
    }
  }
  yield* endSlice();
  return slices;
}

export function additionsOf(changes: QueueChange[]): PlannedWrites {
  return {
    messages: changes.flatMap(({ drafts }) => drafts),
    queues: changes.flatMap(({ shape }) => shape?.attributes ?? []),
  };
}

/** Returns how many messages it has stored. The caller has reserved the memory for them. */
export function makeChange(engine: Engine, adapter: KitAdapter, change: QueueChange): number {
  const { drafts, memo, thread } = change;
  const queue = targetOf(adapter, adapter.queuesOf(engine, change.account), change);
  if (!queue) return drafts.length;
  const sending = change.isSend && adapter.sending;
  let stored = 0;
  for (const draft of drafts)
    if (sending ? sending.store(queue, draft) : queue.send(draft.body, draft.options)) stored++;
  if (memo) queue.contents.remember(memo);
  if (thread?.part === "first")
    queue.contents.remember({ key: thread.key, value: true, expiresAt: END_OF_TIME });
  if (thread?.part === "last") queue.forget(thread.key);
  return stored;
}

function targetOf(
  adapter: KitAdapter,
  queues: Namespace,
  { name, region, shape, thread }: QueueChange,
): Queue | undefined {
  const named = queues.named(name);
  if (thread && thread.part !== "first") return named.find(({ contents }) => contents.recall(thread.key));
  const queue = shape?.fitsAnyRegion ? queues.find(name, region) : named.find((one) => one.region === region);
  if (!shape) return queue;
  const isAsPlanned = !queue || isDeepStrictEqual(queue.attributes, shape.earlierAttributes);
  const attributes = isAsPlanned ? shape.attributes : replan(adapter, queues, queue, shape);
  return adapter.putQueue(queues, { name, region, attributes }, queue);
}

/** Keeps what a client has set, unless it cannot be combined with the description. It is too late to refuse. */
function replan(
  adapter: KitAdapter,
  queues: Namespace,
  { name, region }: Queue,
  shape: QueueDefinition,
): object {
  try {
    return adapter.planQueue(queues, name, { ...shape.description, region }, "", () => []);
  } catch {
    return shape.attributes;
  }
}
