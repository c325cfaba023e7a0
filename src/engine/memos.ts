import { LargeMap } from "../util/large-map";
import { compareText, sortedSet } from "./sorted";

/** Something that a queue remembers for a while, such as that a message was sent already. */
export interface Memo {
  key: string;
  expiresAt: number;
  /** A little JSON that the engine does not look inside. */
  value: unknown;
}

export class MemoIndex {
  private readonly byKey = new LargeMap<string, Memo>();
  private readonly expiring = sortedSet<Memo>(
    (a, b) => a.expiresAt - b.expiresAt || compareText(a.key, b.key),
  );

  get(key: string): Memo | undefined {
    return this.byKey.get(key);
  }

  all(): Iterable<Memo> {
    return this.byKey.values();
  }

  /** The key must be free. */
  add(memo: Memo): void {
    this.byKey.add(memo.key, memo);
    this.expiring.set(memo, undefined);
  }

  remove(memo: Memo): void {
    this.byKey.delete(memo.key);
    this.expiring.delete(memo);
  }

  nextToExpire(): Memo | undefined {
    return this.expiring.minKey();
  }
}
