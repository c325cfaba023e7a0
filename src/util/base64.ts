// For the dashboard too, so it uses no Buffer.
const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]/u;
/** A shorter word, such as "User", is too often valid base64 by chance. */
const MIN_UNPADDED_LENGTH = 8;

export function mayBeBase64(text: string): boolean {
  return BASE64.test(text);
}

export function bytesOf(base64: string): Uint8Array {
  const characters = atob(base64);
  return new Uint8Array(characters.length).map((_, index) => characters.charCodeAt(index));
}

/** Undefined unless it is base64 of readable text. A text that was cut short may end inside a character. */
export function fromBase64(text: string, isCutShort = false): string | undefined {
  if (text.length < MIN_UNPADDED_LENGTH && !text.endsWith("=")) return undefined;
  if (text.length % 4 !== 0 || !mayBeBase64(text)) return undefined;
  try {
    const decoded = new TextDecoder("utf-8", { fatal: true }).decode(bytesOf(text), { stream: isCutShort });
    return CONTROL_CHARACTER.test(decoded) ? undefined : decoded;
  } catch {
    return undefined;
  }
}
