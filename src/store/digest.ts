/**
 * The sum of the checksums of all rows that are read at start. A row that is missing, stale or one too many
 * changes it. Bodies are covered through their state rows, which name their checksums.
 */
export class RowDigest {
  value = 0;
  /** So that a generation can be dropped without reading its rows. */
  private readonly byGeneration = new Map<number, number>();
  private readonly byKey = new Map<string, number>();

  /** For a generation's row. A negative checksum takes one out. */
  add(generation: number, checksum: number): void {
    this.byGeneration.set(generation, ((this.byGeneration.get(generation) ?? 0) + checksum) | 0);
    this.value = (this.value + checksum) | 0;
  }

  removeGeneration(generation: number): void {
    this.add(generation, -(this.byGeneration.get(generation) ?? 0));
    this.byGeneration.delete(generation);
  }

  /** For any other row. Without a checksum, it has been deleted. */
  set(key: string, checksum: number | undefined): void {
    this.value = (this.value - (this.byKey.get(key) ?? 0) + (checksum ?? 0)) | 0;
    if (checksum === undefined) this.byKey.delete(key);
    else this.byKey.set(key, checksum);
  }
}
