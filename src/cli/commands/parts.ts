import type { NewMessage } from "../../control/seeds/shapes";
import { Pace, UNITS_PER_WRITE, unitsOfText } from "../../support/pace";

/** Splits items into lists of one slice of work each, which also fit one request to the control API. */
export function* partsOf<Item>(items: Iterable<Item>, unitsOf: (item: Item) => number): Generator<Item[]> {
  const pace = new Pace(UNITS_PER_WRITE);
  let part: Item[] = [];
  for (const item of items) {
    part.push(item);
    if (!pace.spend(unitsOf(item))) continue;
    yield part;
    part = [];
  }
  if (part.length > 0) yield part;
}

export function unitsOfMessage(message: NewMessage): number {
  return unitsOfText(JSON.stringify(message).length);
}
