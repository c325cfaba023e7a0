// What has become of the user's actions, for when the dialog that began one is no longer there to say it.
import { useBrowserValue } from "./route";

export interface Outcome {
  text: string;
  /** It stays until it is dismissed. */
  isTrouble?: boolean;
}

const SHOWN_MS = 8000;
const changes = new EventTarget();
let outcomes: Outcome[] = [];

export function useOutcomes(): Outcome[] {
  return useBrowserValue(changes, "change", () => outcomes);
}

/** It takes the place of earlier good news. */
export function announce(text: string, { isTrouble = false } = {}): Outcome {
  const outcome = { text, isTrouble };
  show([...outcomes.filter((earlier) => earlier.isTrouble), outcome]);
  if (!isTrouble) setTimeout(() => dismiss(outcome), SHOWN_MS);
  return outcome;
}

export function dismiss(outcome: Outcome | undefined): void {
  show(outcomes.filter((other) => other !== outcome));
}

function show(wanted: Outcome[]): void {
  outcomes = wanted;
  changes.dispatchEvent(new Event("change"));
}
