// The engine's store: on LevelDB in a folder (this file), or in plain memory.
import type { Body, Message } from "../engine/message";
import type { Store, StoreOwner, Totals } from "../engine/store";
import { messageOf, rootCause } from "../support/errors";
import { Collector } from "./collector";
import { type Database, isCorruption, openDatabase } from "./database";
import { Digest } from "./digest";
import type { Folder } from "./folder";
import type { Intake, TakeIn } from "./intake";
import { type LastWrite, LastWriteFile } from "./last-write";
import { RowWriter } from "./row-writer";
import { keys, presentFormat } from "./rows";
import { applyChanges, type Changes, Writer } from "./writer";

export class LevelStore extends RowWriter implements Store {
  readonly inMemory = false;
  mending: Promise<void> | undefined;
  declare protected readonly sink: Writer;
  private owner!: StoreOwner;
  private open: { database: Database; lastWriteFile: LastWriteFile; collector: Collector } | undefined;
  private lastWrite: LastWrite = { batch: 0, syncedBatch: 0 };
  private totals!: Totals;
  /** Set from when damage is found until the next write, which mends it. */
  private symptom: string | undefined;
  private hasOpened = false;

  /** With `fsync`, each write waits for the disk itself. */
  constructor(
    private readonly folder: Folder,
    private readonly fsync: boolean,
    private readonly takeIn?: TakeIn,
  ) {
    super(new Writer());
  }

  async load(owner: StoreOwner): Promise<void> {
    await this.close();
    this.owner = owner;
    try {
      const { batch, digest, retired } = await this.readFolder();
      this.digest = digest;
      this.retired = retired;
      // Opening syncs all that was in the log.
      this.lastWrite = { batch, syncedBatch: batch };
      this.totals = owner.checkpoint().totals;
      this.symptom = undefined;
      await this.openDatabase();
    } catch (error) {
      await this.close();
      throw this.folder.explain(error);
    }
    this.sink.start({
      sealing: () => this.seal(),
      write: (changes) => this.write(changes),
      failed: (error) => owner.writeFailed(error),
    });
  }

  async close(): Promise<void> {
    await this.open?.collector.stop();
    // A failure has been reported already, and does not stand in the way of closing.
    await this.written().catch(() => {});
    await this.closeDatabase();
    this.folder.release();
  }

  written(): Promise<void> {
    return this.sink.written();
  }

  saveCheckpoint(): void {
    this.sink.touch();
  }

  override retire(generation: number): void {
    super.retire(generation);
    this.open?.collector.schedule();
  }

  readBody(generation: number, message: Message): Body | undefined {
    const body = this.findBody(generation, message);
    if (!body) this.noteDamage(`the body of message ${message.id} fails its checksum`);
    return body;
  }

  /** Synchronous, so that a decision and the body it is about cannot drift apart. */
  private findBody(generation: number, message: Message): Body | undefined {
    const key = keys.body(generation, message.sequence);
    try {
      const unwritten = this.sink.unwritten(key);
      const row = unwritten === undefined ? this.open!.database.getSync(key) : unwritten;
      return presentFormat.bodyOf(key, row ?? "", message);
    } catch (error) {
      if (isCorruption(error)) return undefined;
      throw error;
    }
  }

  private async readFolder(): Promise<Intake> {
    const { folder } = this;
    const { isNew } = folder;
    if (isNew && this.hasOpened) throw folder.damaged("it has been removed while in use");
    if (isNew) folder.create();
    folder.refuseNewer();
    folder.claim();
    if (isNew) return { batch: 0, digest: new Digest(), retired: new Set() };
    const takeIn = this.takeIn ?? (await import("./intake")).takeIn;
    return (await import("./inspection")).Inspection.of(folder, (inspection) =>
      takeIn(inspection, this.owner),
    );
  }

  private async openDatabase(): Promise<void> {
    const { folder } = this;
    const database = await openDatabase(folder.directory, folder.isNew);
    const collector = new Collector(database, this.sink, this, (error) =>
      isCorruption(error) ? this.noteDamage(messageOf(rootCause(error))) : this.sink.fail(error),
    );
    this.open = { database, collector, lastWriteFile: new LastWriteFile(folder.directory) };
    this.open.lastWriteFile.write(this.lastWrite);
    folder.markFormat();
    this.hasOpened = true;
    await collector.start(this.totals);
  }

  private async closeDatabase(): Promise<void> {
    const { open } = this;
    this.open = undefined;
    void open?.collector.stop();
    await open?.database.close();
    open?.lastWriteFile.close();
  }

  private seal(): void {
    const checkpoint = this.owner.checkpoint();
    this.totals = checkpoint.totals;
    this.putCheckpoint(checkpoint, ++this.lastWrite.batch);
  }

  private async write(changes: Changes): Promise<void> {
    try {
      if (this.symptom === undefined) return await this.writeBatch(changes);
    } catch (error) {
      if (!isCorruption(error)) throw error;
      this.symptom = messageOf(rootCause(error));
    }
    const mended = this.mend(changes).finally(() => (this.mending = undefined));
    this.mending = mended.catch(() => {});
    return mended;
  }

  private async writeBatch(changes: Changes): Promise<void> {
    const { database, lastWriteFile, collector } = this.open!;
    const batch = database.batch();
    const putBytes = applyChanges(changes, batch);
    await batch.write({ sync: this.fsync } as object);
    if (this.fsync) this.lastWrite.syncedBatch = this.lastWrite.batch;
    lastWriteFile.write(this.lastWrite);
    collector.observe(putBytes, this.totals);
  }

  private noteDamage(symptom: string): void {
    this.symptom ??= symptom;
    this.sink.touch();
  }

  /** Once a compaction has met a damaged file, LevelDB refuses every write. So the files are left behind. */
  private async mend(changes: Changes): Promise<void> {
    const [{ rewrite }, { swapIn }] = await Promise.all([import("./rewrite"), import("./swap")]);
    const { folder, owner } = this;
    void this.open!.collector.stop();
    const { directory } = await rewrite(folder, {
      owner,
      batch: this.lastWrite.batch,
      readBody: (generation, message) => this.findBody(generation, message),
      handOver: (sink, rows) => {
        this.sink.takeGathered();
        applyChanges(changes, sink);
        for (const generation of this.retired) rows.retire(generation);
        this.digest = rows.digest;
      },
    });
    await this.closeDatabase();
    const oldFiles = swapIn(folder, directory);
    this.lastWrite.syncedBatch = this.lastWrite.batch;
    await this.openDatabase();
    owner.warn(folder.describeMending(this.symptom!, oldFiles));
    this.symptom = undefined;
  }
}
