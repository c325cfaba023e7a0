// What a seed or a send does to the queues, once all of it has been checked.
import type { Engine } from "../../engine/engine";
import type { Additions } from "../../engine/ledger";
import type { Memo } from "../../engine/memos";
import type { Draft } from "../../engine/message";
import type { Dialect } from "../../protocols/dialect";
import { Pace, QUEUE_UNITS, type Slices, unitsOfText } from "../../support/pace";

/** To one queue. It may be put on the engine's agenda, so it is JSON, and is part of the data format. */
export interface Change {
  protocol: string;
  account: string;
  name: string;
  region: string | undefined;
  /** Makes the queue, or gives it these. Without them, the change does nothing to a queue that has gone. */
  attributes?: object;
  /** The attributes that it leaves alone, since a client may be changing them meanwhile. */
  kept?: string[];
  drafts: Draft[];
  /** Whether the queue's rules for senders hold. */
  isSend?: true;
  memo?: Memo;
}

/** As many changes as are made in one step. */
export interface Slice {
  changes: Change[];
  costBytes: number;
}

export function* sliceChanges({ ledger }: Engine, all: Change[]): Slices<Slice[]> {
  const slices: Slice[] = [];
  const pace = new Pace();
  let changes: Change[] = [];
  const endSlice = (): void => {
    slices.push({ changes, costBytes: ledger.costOf(additionsOf(changes)) });
    changes = [];
  };
  for (const { drafts, ...whole } of all) {
    let part: Change = { ...whole, drafts: [] };
    if (pace.spend(QUEUE_UNITS)) yield endSlice();
    changes.push(part);
    for (const draft of drafts) {
      if (pace.spend(unitsOfText(draft.body.text.length))) {
        yield endSlice();
        part = { ...whole, attributes: undefined, kept: undefined, memo: undefined, drafts: [] };
        changes.push(part);
      }
      part.drafts.push(draft);
    }
  }
  endSlice();
  return slices;
}

export function additionsOf(changes: Change[]): Additions {
  return {
    messages: changes.flatMap(({ drafts }) => drafts),
    queues: changes.flatMap(({ attributes }) => attributes ?? []),
  };
}

/** Returns how many messages it has stored. The caller sees to the room for them. */
export function makeChange(engine: Engine, dialect: Dialect, change: Change): number {
  const { name, region, attributes, kept = [], drafts, memo } = change;
  const queues = dialect.queuesOf(engine, change.account);
  let queue = queues.named(name).find((one) => one.region === region);
  if (attributes) {
    const current = Object.entries(queue?.attributes ?? {}).filter(([field]) => kept.includes(field));
    queue = dialect.putQueue(
      queues,
      { name, region, attributes: { ...attributes, ...Object.fromEntries(current) } },
      queue,
    );
  }
  if (!queue) return 0;
  const sending = change.isSend && dialect.sending;
  let stored = 0;
  for (const draft of drafts)
    if (sending ? sending.store(queue, draft) : queue.send(draft.body, draft.options)) stored++;
  if (memo) queue.contents.remember(memo);
  return stored;
}
