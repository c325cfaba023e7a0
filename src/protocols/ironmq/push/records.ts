// What can still be read of a message that has left its push queue. It is in memory, so only the latest are kept.
import type { Engine } from "../../../engine/engine";
import type { Memo } from "../../../engine/memos";
import { PUSH } from "../limits";
import { findQueues, type IronDelivery, type IronQueue, isIronQueue, projectOf } from "../model";
import type { PushProgress } from "./progress";

interface PushRecord {
  message: { id: string; body: string; reserved_count: number };
  progress: PushProgress;
}

const KEY_PREFIX = "pushed-";
/** Ids count up, so a new record replaces an old one and their number is bounded. */
const keyOf = (id: string): string => `${KEY_PREFIX}${Number(id.slice(-9)) % PUSH.maxRecords}`;

/** The records of all an engine's queues, oldest first. One that has expired still counts until it is the oldest. */
class PushRecordList {
  private readonly entries = new Set<{ project: string; name: string; id: string; bytes: number }>();
  private bytes = 0;

  constructor(private readonly engine: Engine) {
    const stored = [...engine.allQueues()]
      .filter(isIronQueue)
      .flatMap((queue) => [...queue.contents.state().memos].map((memo) => ({ queue, memo })))
      .filter(({ memo }) => memo.key.startsWith(KEY_PREFIX))
      .sort((a, b) => a.memo.expiresAt - b.memo.expiresAt);
    for (const { queue, memo } of stored) this.add(queue, memo);
  }

  /** Forgets the oldest to make room. */
  add(queue: IronQueue, memo: Memo): void {
    const { id } = (memo.value as PushRecord).message;
    const bytes = this.engine.usage.costOfMemo(memo);
    this.bytes += bytes;
    for (const oldest of this.entries) {
      if (this.bytes <= PUSH.maxRecordBytes) break;
      this.entries.delete(oldest);
      this.bytes -= oldest.bytes;
      const owner = findQueues(this.engine, oldest.project)?.get(oldest.name);
      if (owner && recordOf(owner, oldest.id)) owner.forget(keyOf(oldest.id));
    }
    this.entries.add({ project: projectOf(queue), name: queue.name, id, bytes });
  }
}

const lists = new WeakMap<Engine, PushRecordList>();

export function recordOf(queue: IronQueue, id: string): PushRecord | undefined {
  const record = queue.recall(keyOf(id)) as PushRecord | undefined;
  return record?.message.id === id ? record : undefined;
}

/** Until the message would have expired. Records must not crowd out messages, so a half-full store keeps none. */
export function keepRecord(
  engine: Engine,
  queue: IronQueue,
  { message, body }: IronDelivery,
  progress: PushProgress,
): void {
  const { freeBytes, limitBytes } = engine.usage.budget.stored;
  if (freeBytes < limitBytes / 2) return;
  const value: PushRecord = {
    message: { id: message.id, body: body.text, reserved_count: message.dequeueCount },
    progress,
  };
  const memo = { key: keyOf(message.id), value, expiresAt: queue.expiryOf(message) };
  if (!lists.has(engine)) lists.set(engine, new PushRecordList(engine));
  lists.get(engine)!.add(queue, memo);
  queue.remember(memo.key, value, memo.expiresAt - engine.clock.now());
}
