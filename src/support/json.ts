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
  let isInString = false;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    if (byte === QUOTE) isInString = !isInString;
    else if (isInString) index += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) level--;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      level++;
      containers++;
      depth = Math.max(depth, level);
    }
  }
  return { depth, containers };
}
