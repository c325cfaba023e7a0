// Reading values that came as JSON.
import { isFields } from "../util/json";

/** The host reads names in any case. */
export function fieldOf(object: unknown, name: string): unknown {
  const entries = isFields(object) ? Object.entries(object) : [];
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
