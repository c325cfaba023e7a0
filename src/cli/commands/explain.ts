import { describeFindings, storyOf } from "../../kit/history/wording";
import type { Session } from "./session";

export async function trace({ emulator, show }: Session, search: string, limit: number): Promise<void> {
  const traces = await emulator.trace(search, { limit });
  show(traces, () => storyOf(traces) || "No message has that id or text.");
  if (traces.complete) return;
  console.error(
    traces.length === limit
      ? "More may fit. --limit shows more."
      : "The history is incomplete: its oldest events are gone.",
  );
}

export async function findings({ emulator, show }: Session): Promise<void> {
  const found = await emulator.findings();
  show(found, () => describeFindings(found) || "No findings.");
}
