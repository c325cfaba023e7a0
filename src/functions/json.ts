// Reading values that came as JSON.

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The host reads names in any case. */
export function fieldOf(object: unknown, name: string): unknown {
  const entries = isObject(object) ? Object.entries(object) : [];
  return entries.findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}

/** The text itself if it is not JSON. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
