import { utf8Of } from "./utf8";

const BASE64 = /^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]/u;
/** A shorter word, such as "User", is too often valid base64 by chance. */
const MIN_UNPADDED_LENGTH = 8;

/** A shorter piece would be found by chance in many ids, as "44" is, and in many a text's base64. */
export const MIN_OPAQUE_LENGTH = 8;

/** Whether a person's search is this id, or enough of its start. */
export function isIdMeant(id: string, search: string): boolean {
  return id === search || (search.length >= MIN_OPAQUE_LENGTH && id.startsWith(search.toLowerCase()));
}

/** What a text says once its base64 is decoded, if it is text in base64. Otherwise the text itself. */
export function plainTextOf(text: string): string {
  if ((text.length < MIN_UNPADDED_LENGTH && !text.endsWith("=")) || !BASE64.test(text)) return text;
  const decoded = utf8Of(Buffer.from(text, "base64"));
  return decoded === undefined || CONTROL_CHARACTER.test(decoded) ? text : decoded;
}

/** Whether it is found, in any case, in the text or in the text decoded from base64. */
export function textHas(text: string, search: string): boolean {
  const needle = search.toLowerCase();
  if (text.toLowerCase().includes(needle)) return true;
  return (
    /^[A-Za-z0-9+/]+={0,2}$/.test(text) &&
    Buffer.from(text, "base64").toString().toLowerCase().includes(needle)
  );
}
