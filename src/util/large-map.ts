export const ENTRIES_PER_PIECE = 2 ** 17;

/**
 * A map for millions of entries, in no order. A Map grows by copying itself in one step, which at two million
 * stops the process for half a second, so this one is kept in pieces. They are filled in turn: spreading keys by
 * a hash doubles the longest wait during a large move.
 */
export class LargeMap<Key, Value> implements Iterable<[Key, Value]> {
  private readonly pieces = [new Map<Key, Value>()];

  get(key: Key): Value | undefined {
    for (const piece of this.pieces) {
      const value = piece.get(key);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  /** Quicker than `set`, for a key that is known to be free. */
  add(key: Key, value: Value): void {
    const withRoom = this.pieces.find(({ size }) => size < ENTRIES_PER_PIECE);
    if (withRoom) withRoom.set(key, value);
    else this.pieces.push(new Map([[key, value]]));
  }

  set(key: Key, value: Value): void {
    const holder = this.pieces.find((piece) => piece.has(key));
    if (holder) holder.set(key, value);
    else this.add(key, value);
  }

  delete(key: Key): void {
    for (const piece of this.pieces) if (piece.delete(key)) return;
  }

  *values(): Generator<Value> {
    for (const piece of this.pieces) yield* piece.values();
  }

  *[Symbol.iterator](): Generator<[Key, Value]> {
    for (const piece of this.pieces) yield* piece;
  }
}
