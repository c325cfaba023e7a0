import { fromBase64, mayBeBase64 } from "./base64";
import { innerTextsOf, looksLikeJson } from "./decoding";

/** A shorter search would be found by chance in many ids, as "44" is, and in many a text's base64. */
const MIN_OPAQUE_LENGTH = 8;
/** The same for bytes that are not text. */
const MIN_LENGTH_IN_BYTES = 3;
/** A shorter text without padding may be a word that decodes by chance. */
const MIN_SURE_BASE64_LENGTH = 16;
const WORDS_CHECKED_FIRST = 10;
const HEX_BYTES = /^[\da-f]{2}(?: [\da-f]{2})+$/;

/** A text as it is stored. A `binary` one is the base64 of its bytes, and a `truncated` one is only the start. */
export interface StoredText {
  text: string;
  binary?: boolean;
  truncated?: boolean;
}

// The lower case of a dotted I has two characters, which would shift every position after it.
const lowerCased = (text: string): string => text.replaceAll("İ", "i").toLowerCase();
const singleSpaced = (text: string): string => text.replace(/\s+/g, " ");
const unindented = (json: string): string => singleSpaced(json).replace(/ ?([{}[\],:]) ?/g, "$1");

/** Finds what a person has read: in any case, through encodings, and however its lines were broken or indented. */
export class TextSearch {
  private readonly wanted: string;
  /** A text without one of these is passed over at little cost. */
  private readonly words: string[];

  /** `wanted`, by the way of squeezing it. One message may have thousands of inner texts. */
  private readonly squeezed = new Map<(text: string) => string, string>();

  constructor(private readonly search: string) {
    this.wanted = lowerCased(search);
    this.words = this.wanted.split(/[\s{}[\],:]+/, WORDS_CHECKED_FIRST);
  }

  /** Whether it is this id, or enough of it. */
  meansId(id: string): boolean {
    return id === this.search || (this.search.length >= MIN_OPAQUE_LENGTH && id.includes(this.wanted));
  }

  /** The first way of reading the text in which it is found. */
  readingOf({ text, binary, truncated }: StoredText): string | undefined {
    const decoded = binary ? undefined : fromBase64(text, truncated);
    if (decoded === undefined && (binary || mayBeBase64(text))) return this.readingOfBytes(text, binary);
    const plain = decoded ?? text;
    if (this.isIn(plain)) return plain;
    for (const inner of innerTextsOf(plain)) if (this.isIn(inner)) return inner;
    const mayBeWord = text.length < MIN_SURE_BASE64_LENGTH && !text.includes("=");
    return decoded !== undefined && (mayBeWord || this.mayMeanBase64(text)) && this.isIn(text)
      ? text
      : undefined;
  }

  /** Where it is in a text that has it. */
  rangeIn(reading: string): [start: number, end: number] {
    const lower = lowerCased(reading);
    const exact = lower.indexOf(this.wanted);
    if (exact >= 0) return [exact, exact + this.wanted.length];
    // Only white space differs, so the other characters can be counted.
    const [text, wanted] = this.squeeze(lower);
    const countOf = (part: string): number => part.replaceAll(" ", "").length;
    const skipped = countOf(text.slice(0, text.indexOf(wanted)));
    return [endOfFirst(skipped + 1, lower) - 1, endOfFirst(skipped + countOf(wanted), lower)];
  }

  private readingOfBytes(base64: string, isSurelyBytes = false): string | undefined {
    if ((!isSurelyBytes || this.mayMeanBase64(base64)) && this.isIn(base64)) return base64;
    if (!isSurelyBytes && this.search.length < MIN_LENGTH_IN_BYTES) return undefined;
    const bytes = Buffer.from(base64, "base64");
    const text = bytes.toString();
    if (this.isIn(text)) return text;
    const isInHex =
      HEX_BYTES.test(this.wanted) && bytes.includes(Buffer.from(this.wanted.replaceAll(" ", ""), "hex"));
    return isInHex ? bytes.toString("hex").replace(/..(?!$)/g, "$& ") : undefined;
  }

  private mayMeanBase64(base64: string): boolean {
    return this.search.length >= MIN_OPAQUE_LENGTH || this.search === base64;
  }

  private isIn(reading: string): boolean {
    const lower = lowerCased(reading);
    if (!this.words.every((word) => lower.includes(word))) return false;
    if (lower.includes(this.wanted)) return true;
    const [text, wanted] = this.squeeze(lower);
    return text.includes(wanted);
  }

  /** Both without the white space that a reader would not tell apart. */
  private squeeze(text: string): [text: string, wanted: string] {
    const way = looksLikeJson(text) ? unindented : singleSpaced;
    if (!this.squeezed.has(way)) this.squeezed.set(way, way(this.wanted));
    return [way(text), this.squeezed.get(way)!];
  }
}

/** The position after so many characters that are not white space. */
function endOfFirst(count: number, text: string): number {
  let left = count;
  for (const { 0: word, index } of text.matchAll(/\S+/g)) {
    if (word.length >= left) return index + left;
    left -= word.length;
  }
  return text.length;
}

export function textHas(text: string, search: string): boolean {
  return new TextSearch(search).readingOf({ text }) !== undefined;
}

/** For a wait. It passes over attributes and groups, where a chance match would end the wait with the wrong message. */
export function idOrTextHas(message: StoredText & { id: string }, search: string | undefined): boolean {
  if (!search) return true;
  const textSearch = new TextSearch(search);
  return textSearch.meansId(message.id) || textSearch.readingOf(message) !== undefined;
}
