// Typing mistakes that are valid YAML, and would store something other than what was meant.
import type { State } from "js-yaml";
import { shorten } from "../../../util/log";
import { QUEUE_PATH } from "../sections";

const QUEUE = new RegExp(`^${QUEUE_PATH}$`);
const MESSAGE = /\.messages\[\d+\]$/;
const IN_BODY = /\.messages\[\d+\]($|\.text$|\.json)/;
const IN_JSON = /\.messages\[\d+\]\.json($|[.[])/;

/** One colon, so that neither a URL nor an ARN fits. To YAML a no-break space is no space. */
const PAIR_ON_ITS_OWN_LINE = /^[ \t]*[\r\n]\s*([a-z_][\w-]*:[^ \t\r\n:/][^\s:]*)(\s|$)/i;
const MESSAGE_FIELD = /^\s*((text|json):[^ \t\r\n]+)/;
const NUMBER_SIGN = /[ \t]*(#\d\w*)/y;
const NEXT_MARK = /\s*(?:#.*\s*)*(.?)/y;

/** A value that is a mistake at some paths of a seed. */
export class LikelyTypo {
  /** With this, the parser makes a key of it by its `toString`. */
  readonly [Symbol.toStringTag] = "LikelyTypo";

  constructor(
    readonly value: unknown,
    readonly isWrongAt: (path: string) => boolean,
    readonly problem: string,
  ) {}

  toString(): string {
    return String(this.value);
  }
}

interface OpenNode {
  start: number;
  awaitsValue: boolean;
  /** Its members that have no colon before or after them. */
  loneWords: string[];
}

/** A listener for the parser, which replaces each doubtful value with a `LikelyTypo`. */
export function typoMarker(): (event: "open" | "close", state: State) => void {
  const open: OpenNode[] = [];
  return (event, state) => {
    const { input, position, kind } = state;
    if (event === "open") return void open.push({ start: position, awaitsValue: false, loneWords: [] });
    const { start, loneWords } = open.pop()!;
    const result: unknown = state.result;
    const isKey = matchAt(NEXT_MARK, input, position) === ":";
    const parent = open.at(-1);
    if (parent && kind === "scalar" && !isKey && !parent.awaitsValue) parent.loneWords.push(String(result));
    if (parent) parent.awaitsValue = isKey;

    if (kind === "mapping")
      for (const key of loneWords) (result as Record<string, LikelyTypo>)[key] = loneKey(key);
    if (kind === "scalar" && !isKey && !(result instanceof LikelyTypo))
      state.result =
        typoInScalar(result, input.slice(start, position), matchAt(NUMBER_SIGN, input, position)) ?? result;
  };
}

/** As in {id:42} or {total: 1,000}. */
function loneKey(key: string): LikelyTypo {
  const problem = key.includes(":")
    ? missingSpace(key)
    : `"${shorten(key, 40)}" has no value. Write "key: value", and put text that has a comma in quotes.`;
  return new LikelyTypo(null, (path) => !QUEUE.test(path), problem);
}

function typoInScalar(value: unknown, source: string, comment: string | undefined): LikelyTypo | undefined {
  const field = MESSAGE_FIELD.exec(source)?.[1];
  if (field) return new LikelyTypo(value, (path) => MESSAGE.test(path), missingSpace(field));
  const pair = PAIR_ON_ITS_OWN_LINE.exec(source)?.[1];
  if (pair) return new LikelyTypo(value, (path) => IN_JSON.test(path), missingSpace(pair));
  if (!comment || typeof value !== "string" || /^\s*["'|>]/.test(source)) return undefined;
  const problem = `YAML takes "${shorten(comment, 40)}" for a comment. Put the text in quotes, or a space after "#".`;
  return new LikelyTypo(value, (path) => IN_BODY.test(path), problem);
}

function missingSpace(pair: string): string {
  const spaced = shorten(pair.replace(":", ": "), 40);
  return `YAML needs a space after the colon: "${spaced}". If it is all one text, put it in quotes.`;
}

function matchAt(pattern: RegExp, text: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(text)?.[1];
}
