import { fromBase64, mayBeBase64 } from "./base64";

/** A shorter search would be found by chance in many ids, as "44" is, and in many a text's base64. */
export const MIN_OPAQUE_LENGTH = 8;

/** Whether a person's search is this id, or enough of its start. */
export function isIdMeant(id: string, search: string): boolean {
  return id === search || (search.length >= MIN_OPAQUE_LENGTH && id.startsWith(search.toLowerCase()));
}

/** What a text says once its base64 is decoded, if it is text in base64. Otherwise the text itself. */
export function plainTextOf(text: string): string {
  return fromBase64(text) ?? text;
}

/** Whether it is found, in any case, in the text or in the text decoded from base64. */
export function textHas(text: string, search: string): boolean {
  const needle = search.toLowerCase();
  if (text.toLowerCase().includes(needle)) return true;
  return mayBeBase64(text) && Buffer.from(text, "base64").toString().toLowerCase().includes(needle);
}
