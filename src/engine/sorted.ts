import BTree from "sorted-btree";

export type SortedSet<Item> = BTree<Item, undefined>;

/** An item must be removed before a field that `compare` reads is changed. */
export function sortedSet<Item>(compare: (a: Item, b: Item) => number): SortedSet<Item> {
  return new BTree<Item, undefined>(undefined, compare);
}

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export function take<Item>(items: Iterable<Item>, count: number): Item[] {
  const taken: Item[] = [];
  if (count <= 0) return taken;
  for (const item of items) if (taken.push(item) === count) break;
  return taken;
}
