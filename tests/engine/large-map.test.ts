import { ENTRIES_PER_SHARD, LargeMap } from "../../src/util/large-map";

const COUNT = ENTRIES_PER_SHARD * 2 + 10;
const ACROSS_PIECES = [0, ENTRIES_PER_SHARD - 1, ENTRIES_PER_SHARD, ENTRIES_PER_SHARD * 2, COUNT - 1];

function filled() {
  const map = new LargeMap<number, number>();
  for (let key = 0; key < COUNT; key++) map.add(key, key);
  return map;
}

test("finds and lists the entries of every shard", () => {
  const map = filled();

  expect(ACROSS_PIECES.map((key) => map.get(key))).toEqual(ACROSS_PIECES);
  expect(map.get(COUNT)).toBeUndefined();
  expect(new Set(map.values()).size).toBe(COUNT);
  expect([...map].filter(([key, value]) => key === value).length).toBe(COUNT);
});

test("deletes from every shard", () => {
  const map = filled();
  for (const key of ACROSS_PIECES) map.delete(key);

  expect(ACROSS_PIECES.filter((key) => map.get(key) !== undefined)).toEqual([]);
  expect([...map].length).toBe(COUNT - ACROSS_PIECES.length);
});

test("replaces a value in a later shard, though an earlier one has room", () => {
  const map = filled();
  map.delete(0);
  map.set(COUNT - 1, -1);

  expect([...map].filter(([key]) => key === COUNT - 1)).toEqual([[COUNT - 1, -1]]);
});
