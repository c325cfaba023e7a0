import { timingSafeEqual } from "node:crypto";

/** Takes the same time wherever the two differ. Only the length of `expected` can be learnt. */
export function secretsMatch(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
