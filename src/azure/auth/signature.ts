import { hash } from "node:crypto";
import { secretsMatch } from "../../support/secrets";

const BLOCK_BYTES = 64;
const [INNER_PAD, OUTER_PAD] = [0x36, 0x5c];

const paddedKeys = new WeakMap<Buffer, [inner: Uint8Array, outer: Uint8Array]>();

/** HMAC-SHA256 as RFC 2104 defines it. createHmac makes native objects each time, a tenth of a request's cost. */
export function sign(key: Buffer, text: string): string {
  const [inner, outer] = padded(key);
  const innerDigest = Buffer.from(hash("sha256", Buffer.concat([inner, Buffer.from(text)])), "hex");
  return hash("sha256", Buffer.concat([outer, innerDigest]), "base64");
}

export function isSignedBy(keys: Buffer[], text: string, signature: string): boolean {
  return keys.some((key) => secretsMatch(signature, sign(key, text)));
}

function padded(key: Buffer): [Uint8Array, Uint8Array] {
  let pads = paddedKeys.get(key);
  if (!pads) {
    const block = Buffer.concat(
      [key.length > BLOCK_BYTES ? hash("sha256", key, "buffer") : key],
      BLOCK_BYTES,
    );
    paddedKeys.set(
      key,
      (pads = [block.map((byte) => byte ^ INNER_PAD), block.map((byte) => byte ^ OUTER_PAD)]),
    );
  }
  return pads;
}
