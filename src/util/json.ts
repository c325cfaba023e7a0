export type Fields = Record<string, unknown>;

const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined unless the text is a JSON object. */
export function parseObject(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** How deep a JSON text goes and how many objects and arrays it has, found without building any of them. */
export function measureJson(bytes: Buffer): { depth: number; containers: number } {
  let level = 0;
  let depth = 0;
  let containers = 0;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    if (byte === QUOTE) index = endOfString(bytes, index);
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) level--;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      level++;
      containers++;
      depth = Math.max(depth, level);
    }
  }
  return { depth, containers };
}

/** The position of the closing quote, or past the end. */
function endOfString(bytes: Buffer, start: number): number {
  for (let quote = start; ;) {
    quote = bytes.indexOf(QUOTE!, quote + 1);
    if (quote < 0) return bytes.length;
    let backslashes = 0;
    while (bytes[quote - backslashes - 1] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
}
