// What a message's text says beneath its encodings. The dashboard shows this, and a search looks in it.
import { fromBase64 } from "./base64";

/** Of encodings inside each other. */
const MAX_DEPTH = 5;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const ESCAPED: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
/** A JSON value, and not a key. The text may have been cut inside it. */
const QUOTED_BASE64 = /"([A-Za-z0-9+/][A-Za-z0-9+/=\r\n]{3,})(?:"(?!\s*:)|$)/g;

/** What a text says once its base64 is decoded, if it is text in base64. Otherwise the text itself. */
export function plainTextOf(text: string, isCutShort = false): string {
  return fromBase64(text, isCutShort) ?? text;
}

/** It may have been cut short, so only its start is looked at. */
export function looksLikeJson(text: string): boolean {
  return /^\s*(?:"|\{\s*["}]|\[\s*(?:[-"\d[\]{]|true|false|null))/.test(text);
}

/**
 * What is written inside a plain text: the same without its JSON escapes, and the strings in it that are base64.
 * That opens any envelope, such as that of SNS or Event Grid, and needs no valid JSON, which a cut text is not.
 */
export function* innerTextsOf(text: string, depth = 1): Generator<string> {
  if (depth > MAX_DEPTH || !text.includes('"')) return;
  const unescaped = text.includes("\\") ? text.replace(JSON_ESCAPE, characterOf) : text;
  if (unescaped !== text) {
    yield unescaped;
    yield* innerTextsOf(unescaped, depth + 1);
    return;
  }
  for (const [quoted, base64] of text.matchAll(QUOTED_BASE64)) {
    const decoded = fromBase64(base64!, !quoted.endsWith('"'));
    if (decoded === undefined) continue;
    yield decoded;
    yield* innerTextsOf(decoded, depth + 1);
  }
}

/** What was published, where an envelope has it as a string, and so does not show it plainly. */
export function payloadOf(text: string): { envelope: string; text: string } | undefined {
  let fields: Record<string, unknown>;
  try {
    fields = (JSON.parse(text) ?? {}) as typeof fields;
  } catch {
    return undefined;
  }
  const [envelope, payload] =
    fields.Type === "Notification"
      ? ["SNS", fields.Message]
      : fields.specversion
        ? ["CloudEvents", fields.data_base64 ?? fields.data]
        : ["Event Grid", fields.eventType && fields.data];
  return typeof payload === "string" && payload !== "" ? { envelope, text: payload } : undefined;
}

function characterOf(escape: string): string {
  const letter = escape[1]!;
  return letter === "u" ? String.fromCharCode(parseInt(escape.slice(2), 16)) : (ESCAPED[letter] ?? letter);
}
