import type { PendingItem } from "../engine/pending-work";
import type { Memo } from "../engine/memos";
import type { Body, Message } from "../engine/message";
import type { Checkpoint, NamespaceRecord, QueueRecord, ServedGroup } from "../engine/store";
import type { RowSink } from "./database";
import { RowDigest } from "./digest";
import {
  type CheckpointRow,
  checksumOf,
  encodeBody,
  encodeState,
  FORMAT_VERSION,
  keys,
  withChecksum,
} from "./rows";

/** Turns the engine's changes into rows, and keeps their digest. */
export class RowWriter {
  digest = new RowDigest();
  /** The generations whose rows are still to be deleted. */
  retired = new Set<number>();

  constructor(protected readonly sink: RowSink) {}

  putCheckpoint(checkpoint: Checkpoint, batch: number): void {
    const row: CheckpointRow = { format: FORMAT_VERSION, batch, digest: this.digest.value, ...checkpoint };
    this.put(keys.checkpoint, JSON.stringify(row));
  }

  saveNamespace(record: NamespaceRecord): void {
    this.set(keys.namespace(record.id), record);
  }

  saveQueue(record: QueueRecord): void {
    this.set(keys.queue(record), record);
  }

  deleteQueue(record: QueueRecord): void {
    this.set(keys.queue(record), undefined);
  }

  retire(generation: number): void {
    this.digest.removeGeneration(generation);
    this.retired.add(generation);
    this.set(keys.retired(generation), generation);
  }

  /** Its rows have all been deleted. */
  forgetRetired(generation: number): void {
    this.retired.delete(generation);
    this.set(keys.retired(generation), undefined);
  }

  saveBody(generation: number, message: Message, body: Body): void {
    message.bodyChecksum = this.put(keys.body(generation, message.sequence), encodeBody(body));
  }

  saveMessage(generation: number, message: Message, previousVisibleAt?: number): void {
    if (previousVisibleAt !== undefined) this.deleteState(generation, message, previousVisibleAt);
    message.rowChecksum = this.put(
      keys.state(generation, message.visibleAt, message.sequence),
      encodeState(message),
    );
    this.digest.add(generation, message.rowChecksum);
  }

  deleteMessage(generation: number, message: Message): void {
    this.deleteState(generation, message, message.visibleAt);
    this.sink.del(keys.body(generation, message.sequence));
  }

  saveMemo(generation: number, memo: Memo): void {
    this.digest.add(generation, this.put(keys.memo(generation, memo.key), JSON.stringify(memo)));
  }

  deleteMemo(generation: number, memo: Memo): void {
    this.deleteKnown(generation, keys.memo(generation, memo.key), memo);
  }

  saveServedGroup(generation: number, served: ServedGroup): void {
    this.digest.add(generation, this.put(keys.servedGroup(generation, served[0]), JSON.stringify(served)));
  }

  deleteServedGroup(generation: number, served: ServedGroup): void {
    this.deleteKnown(generation, keys.servedGroup(generation, served[0]), served);
  }

  savePendingItem(item: PendingItem): void {
    this.set(keys.pendingItem(item.serial), item);
  }

  deletePendingItem(item: PendingItem): void {
    this.set(keys.pendingItem(item.serial), undefined);
  }

  /** Returns the row's checksum. */
  private put(key: string, content: string): number {
    const checksum = checksumOf(key, content);
    this.sink.put(key, withChecksum(key, content, checksum));
    return checksum;
  }

  private set(key: string, value: unknown): void {
    if (value === undefined) this.sink.del(key);
    this.digest.set(key, value === undefined ? undefined : this.put(key, JSON.stringify(value)));
  }

  private deleteState(generation: number, { sequence, rowChecksum }: Message, visibleAt: number): void {
    this.sink.del(keys.state(generation, visibleAt, sequence));
    this.digest.add(generation, -rowChecksum!);
  }

  private deleteKnown(generation: number, key: string, value: unknown): void {
    this.sink.del(key);
    this.digest.add(generation, -checksumOf(key, JSON.stringify(value)));
  }
}
