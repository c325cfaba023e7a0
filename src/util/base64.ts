// For the dashboard too, so it uses no Buffer.
/** MIME, Ruby and the base64 command break it into lines. */
const BASE64 = /^[A-Za-z0-9+/][A-Za-z0-9+/\r\n]*(?:=[\r\n]*){0,2}$/;
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]/u;
const NOT_PLAIN_ASCII = /[^ -~\t\n\r]/;
const ASCII_CONTROL_CHARACTER = /[^ -~\t\n\r\x80-\xff]/;
/** What a decoder puts for bytes that are not UTF-8, and the bytes of that character itself. */
const REPLACEMENT = { character: "\ufffd", bytes: "\xef\xbf\xbd" };
/** A shorter word, such as "User", is too often valid base64 by chance. */
const MIN_UNPADDED_LENGTH = 8;

const decoder = new TextDecoder();

export function mayBeBase64(text: string): boolean {
  return BASE64.test(text);
}

export function bytesOf(base64: string): Uint8Array {
  return toBytes(atob(base64));
}

/** Undefined unless it is base64 of readable text. A text that was cut short may end inside a character. */
export function fromBase64(text: string, isCutShort = false): string | undefined {
  if (!mayBeBase64(text)) return undefined;
  const joined = text.replace(/[\r\n]/g, "");
  const surplus = joined.length % 4;
  if ((joined.length < MIN_UNPADDED_LENGTH && !joined.endsWith("=")) || (surplus > 0 && !isCutShort))
    return undefined;
  const bytes = atob(joined.slice(0, joined.length - surplus));
  if (!NOT_PLAIN_ASCII.test(bytes)) return bytes;
  // Most bytes that are not text show it before they are decoded.
  if (ASCII_CONTROL_CHARACTER.test(bytes)) return undefined;
  // A fatal decoder would throw for most words, and a search cannot afford that.
  const whole = decoder.decode(toBytes(bytes));
  const decoded = isCutShort && whole.endsWith(REPLACEMENT.character) ? whole.slice(0, -1) : whole;
  const isUtf8 = !decoded.includes(REPLACEMENT.character) || bytes.includes(REPLACEMENT.bytes);
  return isUtf8 && !CONTROL_CHARACTER.test(decoded) ? decoded : undefined;
}

function toBytes(characters: string): Uint8Array {
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

/** .NET passes over white space, and needs the padding. */
export function isDotnetBase64(text: string, isCutShort = false): boolean {
  const compact = text.replace(/[ \t\r\n]/g, "");
  return compact === "" || (mayBeBase64(compact) && (isCutShort || compact.length % 4 === 0));
}
