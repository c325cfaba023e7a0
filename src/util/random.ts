// Tests often pin `crypto.randomUUID` and its kin to one value. They spy on the module or on the global object,
// so these go through the class of that object.
import { webcrypto } from "node:crypto";
// eslint-disable-next-line @typescript-eslint/no-restricted-imports -- it is given its random bytes here
import { v4 } from "uuid";

const UUID_BYTES = 16;
const POOL_BYTES = 256 * UUID_BYTES;
const methods = Object.getPrototypeOf(webcrypto) as webcrypto.Crypto;
let pool: Buffer = Buffer.alloc(0);
let used = 0;

export function randomUUID(): string {
  if (used === pool.length) [pool, used] = [randomBytes(POOL_BYTES), 0];
  return v4({ random: pool.subarray(used, (used += UUID_BYTES)) });
}

export function randomBytes(length: number): Buffer {
  const bytes = Buffer.alloc(length);
  methods.getRandomValues.call(webcrypto, bytes);
  return bytes;
}

/** From `min`, and below `max`. */
export function randomInt(min: number, max: number): number {
  return min + Number(randomBytes(8).readBigUInt64BE() % BigInt(max - min));
}
