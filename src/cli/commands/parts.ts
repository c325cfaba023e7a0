import type { NewMessage } from "../../control/shapes";
import { MIB } from "../../support/units";

const MAX_MESSAGES = 5000;
const MAX_CHARACTERS = 2 * MIB;

/** Splits messages into lists that each fit one request to the control API. */
export function* partsOf(messages: Iterable<NewMessage>): Generator<NewMessage[]> {
  let part: NewMessage[] = [];
  let characters = 0;
  for (const message of messages) {
    part.push(message);
    characters += JSON.stringify(message).length;
    if (part.length < MAX_MESSAGES && characters < MAX_CHARACTERS) continue;
    yield part;
    part = [];
    characters = 0;
  }
  if (part.length > 0) yield part;
}
