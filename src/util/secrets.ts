import { timingSafeEqual } from "node:crypto";

/** Takes the same time wherever the two differ. Only the length of `expected` can be learnt. */
export function secretsMatch(given: string, expected: string): boolean {
  const givenBytes = Buffer.from(given);
  const expectedBytes = Buffer.from(expected);
  return givenBytes.length === expectedBytes.length && timingSafeEqual(givenBytes, expectedBytes);
}
