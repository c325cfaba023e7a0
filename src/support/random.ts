// Tests often pin `crypto.randomUUID` and its kin to one value. They spy on the module or on the global object,
// so these go through the class of that object.
import { webcrypto } from "node:crypto";

const methods = Object.getPrototypeOf(webcrypto) as webcrypto.Crypto;

export const randomUUID: () => string = methods.randomUUID.bind(webcrypto);

export function randomBytes(length: number): Buffer {
  const bytes = Buffer.alloc(length);
  methods.getRandomValues.call(webcrypto, bytes);
  return bytes;
}

/** From `min`, and below `max`. */
export function randomInt(min: number, max: number): number {
  return min + Number(randomBytes(8).readBigUInt64BE() % BigInt(max - min));
}
