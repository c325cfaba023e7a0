/** `warning`: the server has a problem. `refusal`: a request got an error. `request`: one succeeded. */
export type LogLevel = "warning" | "refusal" | "request";

export interface LogSink {
  (level: LogLevel, line: string): void;
  /** Saves the making of lines that would be thrown away. */
  wants?(level: LogLevel): boolean;
}

const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** Escapes what would let a client's text start a new line or drive a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function shorten(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
}

/** V8 copies anything shorter anyway. */
const MIN_SLICE_LENGTH = 13;

/** A copy to keep. A slice of a string keeps the whole string alive, and that may be a whole request. */
export function detach(text: string): string {
  return text.length < MIN_SLICE_LENGTH ? text : ` ${text}`.slice(1);
}
