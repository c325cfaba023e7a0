import { randomUUID } from "../util/random";

const COUNTER_DIGITS = 4;
const IDS_PER_PREFIX = 16 ** COUNTER_DIGITS;

let prefix = "";
let issued = 0;

/** A UUID whose last digits count up. A wholly random one for each request is measurably slower. */
export function newRequestId(): string {
  const count = issued++ % IDS_PER_PREFIX;
  if (count === 0) prefix = randomUUID().slice(0, -COUNTER_DIGITS);
  return prefix + count.toString(16).padStart(COUNTER_DIGITS, "0");
}
