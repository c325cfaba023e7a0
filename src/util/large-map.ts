export const ENTRIES_PER_SHARD = 2 ** 17;

/**
 * A map for millions of entries, in no order. A Map grows by copying itself in one step, which at two million
 * stops the process for half a second, so this one is kept in shards. They are filled one after another: spreading keys by
 * a hash doubles the longest wait during a large move.
 */
export class LargeMap<Key, Value> implements Iterable<[Key, Value]> {
  private readonly shards = [new Map<Key, Value>()];

  get(key: Key): Value | undefined {
    for (const shard of this.shards) {
      const value = shard.get(key);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  /** Quicker than `set`, for a key that is known to be free. */
  add(key: Key, value: Value): void {
    const withRoom = this.shards.find(({ size }) => size < ENTRIES_PER_SHARD);
    if (withRoom) withRoom.set(key, value);
    else this.shards.push(new Map([[key, value]]));
  }

  set(key: Key, value: Value): void {
    const owner = this.shards.find((shard) => shard.has(key));
    if (owner) owner.set(key, value);
    else this.add(key, value);
  }

  delete(key: Key): void {
    for (const shard of this.shards) if (shard.delete(key)) return;
  }

  *values(): Generator<Value> {
    for (const shard of this.shards) yield* shard.values();
  }

  *[Symbol.iterator](): Generator<[Key, Value]> {
    for (const shard of this.shards) yield* shard;
  }
}
