import type { StoreTotals } from "../engine/store";
import { clearTimeout, setTimeout } from "../util/real-time";
import { KIB, MIB, SECOND } from "../util/units";
import { type Database, firstKeysOf } from "./database";
import type { RowWriter } from "./row-writer";
import { ranges } from "./rows";
import type { BatchWriter } from "./batch-writer";

const CHECK_INTERVAL_MS = SECOND;
const MIN_WASTE_WHEN_QUIET = 128 * KIB;
const MIN_WASTE_WHEN_BUSY = 64 * MIB;
const ROW_BYTES_PER_MESSAGE = 200;

/**
 * Frees disk space in the background: it deletes the rows of retired generations, and compacts once
 * the waste is about as large as the live data, which keeps the cost per deleted byte constant.
 */
export class GarbageCollector {
  private liveBytes = 0;
  private wasteBytes = 0;
  private busy = false;
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private stopped = false;

  constructor(
    private readonly database: Database,
    private readonly writer: BatchWriter,
    private readonly rows: RowWriter,
    private readonly onError: (error: unknown) => void,
  ) {}

  async start(totals: StoreTotals): Promise<void> {
    const usedBytes = await this.database.approximateSize(ranges.everything.gt, ranges.everything.lt);
    this.liveBytes = storedBytes(totals);
    this.addWaste(Math.max(0, usedBytes - this.liveBytes));
    if (this.rows.retired.size > 0) this.schedule();
  }

  /** Makes it look for work soon. */
  schedule(): void {
    if (this.timer || this.stopped) return;
    this.busy = false;
    this.timer = setTimeout(() => {
      this.running = this.run().catch((error: unknown) => {
        if (!this.stopped) this.onError(error);
      });
    }, CHECK_INTERVAL_MS).unref();
  }

  /** Called for each batch, with the size of what it puts and the totals after it. */
  observe(putBytes: number, totals: StoreTotals): void {
    const liveBytes = storedBytes(totals);
    this.addWaste(putBytes - (liveBytes - this.liveBytes));
    this.liveBytes = liveBytes;
    this.busy = true;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private addWaste(bytes: number): void {
    this.wasteBytes = Math.max(0, this.wasteBytes + bytes);
    if (this.isWorthCompacting(false)) this.schedule();
  }

  private isWorthCompacting(busy: boolean): boolean {
    if (busy) return this.wasteBytes > Math.max(MIN_WASTE_WHEN_BUSY, this.liveBytes);
    return this.wasteBytes > Math.max(MIN_WASTE_WHEN_QUIET, this.liveBytes / 2);
  }

  private async run(): Promise<void> {
    const busy = this.busy;
    while (this.rows.retired.size > 0 && !this.stopped) {
      const generations = [...this.rows.retired];
      // An iterator sees only what has been written.
      await this.writer.written();
      // In key order: a seek walks on past its range, and so never meets the tombstones left here.
      for (const generation of generations.sort((a, b) => a - b)) await this.deleteRows(generation);
    }
    if (this.isWorthCompacting(busy) && !this.stopped) await this.compact();
    this.timer = undefined;
    if (this.rows.retired.size > 0 || this.isWorthCompacting(false)) this.schedule();
  }

  private async deleteRows(generation: number): Promise<void> {
    for (const range of ranges.ofGeneration(generation)) {
      for (let rest = range; ;) {
        const keys = await this.writer.betweenBatches(() => firstKeysOf(this.database, rest));
        if (this.stopped) return;
        if (keys.length === 0) break;
        for (const key of keys) this.writer.del(key);
        await this.writer.written();
        rest = { ...range, gt: keys.at(-1)! };
      }
    }
    this.rows.forgetRetired(generation);
  }

  /**
   * LevelDB leaves the deepest level as it is unless something above overlaps it, and a first flush can
   * land there tombstones and all. The second pass pushes a fresh checkpoint row down onto it.
   */
  private async compact(): Promise<void> {
    this.wasteBytes = 0;
    await this.database.compactRange(ranges.everything.gt, ranges.everything.lt);
    this.writer.touch();
    await this.writer.written();
    await this.database.compactRange(ranges.everything.gt, ranges.everything.lt);
  }
}

function storedBytes({ messages, bodyBytes }: StoreTotals): number {
  return bodyBytes + messages * ROW_BYTES_PER_MESSAGE;
}
