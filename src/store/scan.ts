const ROWS_PER_CHUNK = 2000;

/** Lets a chunk be full of rows. LevelDB's binding would otherwise stop at 16 KiB. */
export const SCAN_OPTIONS = { highWaterMarkBytes: 1024 * 1024 };

interface Iterator<Row> {
  nextv(size: number): Promise<Row[]>;
  close(): Promise<void>;
}

/** Reads each chunk while the caller works on the one before. Never for a request: a seek walks tombstones. */
export async function* chunksOf<Row>(iterator: Iterator<Row>): AsyncGenerator<Row[]> {
  let next = iterator.nextv(ROWS_PER_CHUNK);
  try {
    for (let rows = await next; rows.length > 0; rows = await next) {
      next = iterator.nextv(ROWS_PER_CHUNK);
      next.catch(() => {});
      yield rows;
    }
  } finally {
    await iterator.close();
  }
}
