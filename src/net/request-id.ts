import { randomUUID } from "../util/random";

const COUNTER_DIGITS = 4;
const IDS_PER_STEM = 16 ** COUNTER_DIGITS;

let stem = "";
let issued = 0;

/** A UUID whose last digits count up. A wholly random one for each request would show. */
export function newRequestId(): string {
  const count = issued++ % IDS_PER_STEM;
  if (count === 0) stem = randomUUID().slice(0, -COUNTER_DIGITS);
  return stem + count.toString(16).padStart(COUNTER_DIGITS, "0");
}
