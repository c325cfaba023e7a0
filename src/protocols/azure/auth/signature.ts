import { createHmac } from "node:crypto";
import { secretsMatch } from "../../../util/secrets";

export function isSignedBy(keys: Buffer[], text: string, signature: string): boolean {
  return keys.some((key) => secretsMatch(signature, createHmac("sha256", key).update(text).digest("base64")));
}
