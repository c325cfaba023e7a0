import type { NewMessage } from "../kit/seeds/schemas";
import { WorkSlicer, UNITS_PER_WRITE, unitsOfText } from "../util/slices";

/** Splits items into lists of one slice of work each, which also fit one request to the control API. */
export function* partsOf<Item>(items: Iterable<Item>, unitsOf: (item: Item) => number): Generator<Item[]> {
  const slicer = new WorkSlicer(UNITS_PER_WRITE);
  let part: Item[] = [];
  for (const item of items) {
    part.push(item);
    if (!slicer.spend(unitsOf(item))) continue;
    yield part;
    part = [];
  }
  if (part.length > 0) yield part;
}

export function unitsOfMessage(message: NewMessage): number {
  return unitsOfText(JSON.stringify(message).length);
}
