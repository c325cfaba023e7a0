// The messages that the host makes of a value for a queue output.
import { applyEdits, format, type Node, type ParseError, parseTree } from "jsonc-parser";
import type { TypedData } from "./core";
import { parsed } from "./json";
import { dotnetText } from "./trigger-data";

const LOOKS_LIKE_JSON = /^\s*(?:\{.*\}|\[.*\])\s*$/s;

export function messagesIn(data: TypedData): Buffer[] {
  if (data.bytes) return [Buffer.from(data.bytes)];
  const text = data.string ?? data.json ?? String(data.int ?? data.double);
  if (data.json === undefined && !LOOKS_LIKE_JSON.test(text)) return [Buffer.from(text)];
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (!root || errors.length > 0)
    throw new Error(
      "A text for a queue output that is enclosed in {} or [] must be JSON, since the host parses it.",
    );
  return (root.type === "array" ? root.children! : [root]).map((node) => Buffer.from(textOf(node, text)));
}

/** From the source, so that a long number keeps its digits. */
function textOf({ type, value, offset, length }: Node, source: string): string {
  const written = source.slice(offset, offset + length);
  if (type !== "object" && type !== "array") return type === "number" ? written : dotnetText(value);
  return applyEdits(written, format(written, undefined, { insertSpaces: true, tabSize: 2, eol: "\n" }));
}

/** As the function gave it. */
export function valueOf({ string, json, bytes, int, double }: TypedData): unknown {
  return string ?? (json === undefined ? (bytes ? Buffer.from(bytes) : (int ?? double)) : parsed(json));
}

export function typedDataOf(value: unknown): TypedData | undefined {
  if (value === undefined) return undefined;
  if (ArrayBuffer.isView(value)) return { bytes: value as Uint8Array };
  return typeof value === "string" ? { string: value } : { json: JSON.stringify(value) };
}
