const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** How deep a JSON text goes and how many objects and arrays it has, found without building any of them. */
export function measureJson(bytes: Buffer): { depth: number; containers: number } {
  let [level, depth, containers, isInString] = [0, 0, 0, false];
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    if (byte === QUOTE) isInString = !isInString;
    else if (isInString) index += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) level--;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT)
      [depth, containers] = [Math.max(depth, ++level), containers + 1];
  }
  return { depth, containers };
}
