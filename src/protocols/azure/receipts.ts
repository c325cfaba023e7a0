import { invalidParameter } from "./errors";

// Azure's receipts are 20 bytes in base64 and start like this. The token follows, then two bytes that
// read "+/w=", so that a client which forgets to escape a receipt fails every time and not now and then.
const HEAD = "AgAAAAMAAAAAAAAA";
const TAIL = "+/w=";
const TOKEN_BYTES = 6;
const RECEIPT_LENGTH = 28;

const scratch = Buffer.alloc(TOKEN_BYTES);

export function encodeReceipt(token: number): string {
  scratch.writeUIntLE(token, 0, TOKEN_BYTES);
  return HEAD + scratch.toString("base64") + TAIL;
}

/** Undefined for a well-formed receipt that is not one of ours. */
export function decodeReceipt(receipt: string): number | undefined {
  if (receipt.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(receipt)) {
    throw invalidParameter("popreceipt", receipt, "Invalid pop receipt format");
  }
  if (receipt.length !== RECEIPT_LENGTH || !receipt.startsWith(HEAD) || !receipt.endsWith(TAIL))
    return undefined;
  return Buffer.from(receipt.slice(HEAD.length, -TAIL.length), "base64").readUIntLE(0, TOKEN_BYTES);
}
