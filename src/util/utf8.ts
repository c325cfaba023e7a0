const decoder = new TextDecoder("utf-8", { fatal: true });

/** Undefined if the bytes are not UTF-8. */
export function utf8Of(bytes: Buffer): string | undefined {
  try {
    return decoder.decode(bytes);
  } catch {
    return undefined;
  }
}
