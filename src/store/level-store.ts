import type { Memo } from "../engine/memos";
import type { Body, Message } from "../engine/message";
import type { QueueRecord, Store, StoreOwner } from "../engine/store";
import { codeOf, messageOf } from "../support/errors";
import { Collector } from "./collector";
import { loadRows } from "./load";
import type { Medium } from "./medium";
import { type CheckpointRow, decodeBody, encodeBody, encodeState, keys } from "./rows";
import { Writer } from "./writer";

/** The engine's store, on any abstract-level database. */
export class LevelStore implements Store {
  readonly inMemory: boolean;
  private writer!: Writer;
  private collector: Collector | undefined;

  constructor(private readonly medium: Medium) {
    this.inMemory = medium.inMemory;
  }

  async load(owner: StoreOwner): Promise<void> {
    const { medium } = this;
    await this.close();
    const opened = await medium.open();
    const loaded = await loadRows(medium, opened, owner).catch((error: unknown) => {
      const isUnreadable = codeOf(error) === "LEVEL_CORRUPTION" || error instanceof SyntaxError;
      throw isUnreadable ? medium.damaged(messageOf(error)) : error;
    });

    let checkpoint: CheckpointRow = { ...owner.checkpoint(), batch: loaded.batch };
    const writer = new Writer(opened.database, medium.fsync, {
      sealing() {
        checkpoint = { ...owner.checkpoint(), batch: checkpoint.batch + 1 };
        writer.put(keys.checkpoint, JSON.stringify(checkpoint));
      },
      written(putBytes) {
        medium.acknowledge(checkpoint.batch);
        collector.observe(putBytes, checkpoint.totals);
      },
      failed: (error) => owner.writeFailed(error),
    });
    const collector = new Collector(medium, opened.database, writer);
    this.writer = writer;
    this.collector = collector;

    await collector.start(loaded.retiredGenerations, checkpoint.totals);
    for (const key of loaded.strayKeys) writer.delete(key);
    if (opened.acknowledgedBatches === undefined) writer.touch();
    await writer.written();
  }

  async close(): Promise<void> {
    if (this.collector) {
      await this.collector.stop();
      // A failure has been reported already, and does not stand in the way of closing.
      await this.writer.written().catch(() => {});
    }
    await this.medium.close();
  }

  written(): Promise<void> {
    return this.writer.written();
  }

  saveCheckpoint(): void {
    this.writer.touch();
  }

  saveSettings(namespace: string, settings: unknown): void {
    if (settings === undefined) this.writer.delete(keys.settings(namespace));
    else this.writer.put(keys.settings(namespace), JSON.stringify([namespace, settings]));
  }

  saveQueue(record: QueueRecord): void {
    this.writer.put(keys.queue(record), JSON.stringify(record));
  }

  deleteQueue(record: QueueRecord): void {
    this.writer.delete(keys.queue(record));
  }

  retire(generation: number): void {
    this.writer.put(keys.retired(generation), String(generation));
    this.collector?.retire(generation);
  }

  saveMessage(generation: number, message: Message, previousVisibleAt?: number): void {
    const { sequence, visibleAt } = message;
    if (previousVisibleAt !== undefined)
      this.writer.delete(keys.state(generation, previousVisibleAt, sequence));
    this.writer.put(keys.state(generation, visibleAt, sequence), encodeState(generation, message));
  }

  saveBody(generation: number, message: Message, body: Body): void {
    this.writer.put(keys.body(generation, message.sequence), encodeBody(body));
  }

  deleteMessage(generation: number, message: Message): void {
    this.writer.delete(keys.state(generation, message.visibleAt, message.sequence));
    this.writer.delete(keys.body(generation, message.sequence));
  }

  saveMemo(generation: number, memo: Memo): void {
    this.writer.put(keys.memo(generation, memo.key), JSON.stringify([generation, memo]));
  }

  deleteMemo(generation: number, memo: Memo): void {
    this.writer.delete(keys.memo(generation, memo.key));
  }

  readBody(generation: number, message: Message): Body | undefined {
    try {
      return decodeBody(this.writer.get(keys.body(generation, message.sequence)) ?? "");
    } catch (error) {
      if (codeOf(error) === "LEVEL_CORRUPTION") return undefined;
      throw error;
    }
  }
}
