// Where the engine's data is stored: in LevelDB in a folder (this file), or in plain memory.
import type { Body, Message } from "../engine/message";
import type { Store, StoreOwner, StoreTotals } from "../engine/store";
import { messageOf, rootCause } from "../util/errors";
import { clearInterval, setInterval } from "../util/real-time";
import { GarbageCollector } from "./garbage-collector";
import { type Database, isCorruption, loadLevel, openDatabase } from "./database";
import { RowDigest } from "./digest";
import type { DataFolder } from "./folder";
import { LAST_WRITE_FILE, type LastWrite, LastWriteFile } from "./last-write";
import { FolderLock } from "./lock";
import { OpenFiles } from "./open-files";
import type { LoadResult } from "./read-rows";
import type { FolderInspection } from "./recovery/inspection";
import { RowWriter } from "./row-writer";
import { keys, currentFormat } from "./rows";
import { applyChanges, type UnwrittenRows, BatchWriter } from "./batch-writer";

/** How often the files are checked and lazy changes are written. */
const WATCH_INTERVAL_MS = 200;

interface OpenDatabase {
  database: Database;
  files: OpenFiles;
  lastWriteFile: LastWriteFile;
  collector: GarbageCollector;
  watch: NodeJS.Timeout;
}

export class LevelStore extends RowWriter implements Store {
  readonly inMemory = false;
  rewriting: Promise<void> | undefined;
  declare protected readonly sink: BatchWriter;
  private owner!: StoreOwner;
  private open: OpenDatabase | undefined;
  /** Held from the first load until the store is closed, through failed writes too. */
  private lock: FolderLock | undefined;
  /** Set once a file has been removed from the folder. Files that appear there later are not ours to use. */
  private lostFileError: Error | undefined;
  private lastWrite: LastWrite = { batch: 0, syncedBatch: 0 };
  private totals!: StoreTotals;
  /** Set from when damage is found until the next write, which rewrites the database. */
  private symptom: string | undefined;
  private hasOpened = false;

  /** With `fsync`, each write waits for the disk itself. A repair gives its own `loadFolder`. */
  constructor(
    private readonly folder: DataFolder,
    private readonly fsync: boolean,
    private readonly loadFolder?: (inspection: FolderInspection, owner: StoreOwner) => Promise<LoadResult>,
  ) {
    super(new BatchWriter());
  }

  async load(owner: StoreOwner): Promise<void> {
    await this.stopWriting();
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
      await this.stopWriting();
      throw this.folder.explain(error);
    }
    this.sink.start({
      beforeWrite: () => this.addCheckpoint(),
      write: (changes) => this.write(changes),
      failed: (error) => owner.writeFailed(error),
    });
  }

  async close(): Promise<void> {
    await this.stopWriting();
    await this.lock?.release();
    this.lock = undefined;
  }

  written(): Promise<void> {
    return this.sink.written();
  }

  writtenExceptLazy(): Promise<void> {
    return this.sink.writtenExceptLazy();
  }

  saveMessageLazily(generation: number, message: Message, previousVisibleAt: number): void {
    this.sink.lazily(() => this.saveMessage(generation, message, previousVisibleAt));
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

  /** Synchronous, so that the message cannot change while its body is read. */
  private findBody(generation: number, message: Message): Body | undefined {
    const key = keys.body(generation, message.sequence);
    try {
      const unwritten = this.sink.unwritten(key);
      const row = unwritten === undefined ? this.open!.database.getSync(key) : unwritten;
      return currentFormat.bodyOf(key, row ?? "", message);
    } catch (error) {
      if (isCorruption(error)) return undefined;
      throw error;
    }
  }

  private async stopWriting(): Promise<void> {
    await this.open?.collector.stop();
    // A failure has been reported already, and does not stand in the way of closing.
    await this.written().catch(() => {});
    await this.closeDatabase();
    if (this.lostFileError) await this.lock?.release();
  }

  private async readFolder(): Promise<LoadResult> {
    const { folder } = this;
    if (this.lostFileError) throw this.lostFileError;
    if (this.lock && !this.lock.isInPlace) throw folder.moved();
    if (folder.isNew && this.hasOpened)
      throw (this.lostFileError = folder.damaged("it has been removed while in use"));
    await loadLevel();
    if (folder.isNew) folder.create();
    folder.refuseNewer();
    this.lock ??= await FolderLock.take(folder);
    if (folder.isNew) return { batch: 0, digest: new RowDigest(), retired: new Set() };
    const loadFolder = this.loadFolder ?? (await import("./load")).loadFolder;
    return (await import("./recovery/inspection")).FolderInspection.of(folder, (inspection) =>
      loadFolder(inspection, this.owner),
    );
  }

  private async openDatabase(): Promise<void> {
    const { folder } = this;
    const database = await openDatabase(this.lock!.directory, folder.isNew);
    const collector = new GarbageCollector(database, this.sink, this, (error) =>
      isCorruption(error) ? this.noteDamage(messageOf(rootCause(error))) : this.sink.fail(error),
    );
    try {
      if (!this.lock!.isInPlace) throw folder.moved();
      const files = new OpenFiles(folder, database);
      folder.markFormat();
      const lastWriteFile = new LastWriteFile(folder.directory, this.lastWrite);
      const watch = setInterval(() => this.watch(), WATCH_INTERVAL_MS).unref();
      this.open = { database, files, collector, lastWriteFile, watch };
    } catch (error) {
      await database.close();
      throw error;
    }
    this.hasOpened = true;
    await collector.start(this.totals);
  }

  private async closeDatabase(): Promise<void> {
    const { open } = this;
    this.open = undefined;
    clearInterval(open?.watch);
    void open?.collector.stop();
    await open?.database.close();
    open?.lastWriteFile.close();
  }

  private watch(): void {
    try {
      this.checkAllFiles();
      this.sink.flush();
    } catch (error) {
      this.sink.fail(error);
    }
  }

  private checkAllFiles(): void {
    if (!this.lock!.isInPlace) throw this.folder.moved();
    this.checkFolder();
    const name = this.open!.files.findLost();
    if (name !== undefined) throw this.lose(name);
  }

  /** Quick enough for every batch. It sees whatever happens to the folder as a whole. */
  private checkFolder(): void {
    const { lastWriteFile } = this.open!;
    if (!lastWriteFile.isInPlace || !lastWriteFile.isAsWritten) throw this.lose(LAST_WRITE_FILE);
  }

  private lose(name: string): Error {
    return this.lock!.isInPlace ? (this.lostFileError ??= this.folder.lost(name)) : this.folder.moved();
  }

  private addCheckpoint(): void {
    const checkpoint = this.owner.checkpoint();
    this.totals = checkpoint.totals;
    this.putCheckpoint(checkpoint, ++this.lastWrite.batch);
  }

  private async write(changes: UnwrittenRows): Promise<void> {
    this.checkFolder();
    try {
      if (this.symptom === undefined) return await this.writeBatch(changes);
    } catch (error) {
      if (!isCorruption(error)) throw error;
      this.symptom = messageOf(rootCause(error));
    }
    const rewritten = this.rewriteDatabase(changes).finally(() => (this.rewriting = undefined));
    this.rewriting = rewritten.catch(() => {});
    return rewritten;
  }

  private async writeBatch(changes: UnwrittenRows): Promise<void> {
    const { database, files, lastWriteFile, collector } = this.open!;
    const batch = database.batch();
    const putBytes = applyChanges(changes, batch);
    await batch.write({ sync: this.fsync } as object);
    if (!files.isLogIntact()) this.checkAllFiles();
    // On macOS LevelDB calls fsync and not F_FULLFSYNC, so the write may still be in the drive's cache.
    if (this.fsync && process.platform !== "darwin") this.lastWrite.syncedBatch = this.lastWrite.batch;
    lastWriteFile.write(this.lastWrite);
    collector.observe(putBytes, this.totals);
  }

  private noteDamage(symptom: string): void {
    this.symptom ??= symptom;
    this.sink.touch();
  }

  /** Once a compaction has met a damaged file, LevelDB refuses every write. So it gets new files. */
  private async rewriteDatabase(changes: UnwrittenRows): Promise<void> {
    const [{ rewrite }, { swapIn }] = await Promise.all([
      import("./recovery/rewrite"),
      import("./recovery/swap"),
    ]);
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
    if (this.lostFileError) throw this.lostFileError;
    await this.closeDatabase();
    const oldFiles = swapIn(folder, directory);
    this.lastWrite.syncedBatch = this.lastWrite.batch;
    await this.openDatabase();
    owner.warn(folder.describeRewrite(this.symptom!, oldFiles));
    this.symptom = undefined;
  }
}
