// What a failed test says about its emulator.
import type { Controls } from "../../client/controls";
import { describeFindings, storyOf } from "./wording";
import { messageOf } from "../../util/errors";

const MESSAGES_SHOWN = 10;

/** Undefined if there is nothing to tell. It never rejects, since that would hide the test's own failure. */
export async function postmortemOf(emulator: Controls): Promise<string | undefined> {
  try {
    const findings = await emulator.findings();
    const traces = await emulator.trace();
    const suspects = new Set(findings.flatMap(({ messageIds }) => messageIds));
    const shown = traces
      .toSorted((one, other) => Number(suspects.has(other.id)) - Number(suspects.has(one.id)))
      .slice(0, MESSAGES_SHOWN);
    const parts = [
      describeFindings(findings),
      storyOf(shown),
      traces.length > shown.length && "There are more messages. emulator.trace(idOrText) tells of any one.",
    ].filter(Boolean);
    return parts.length > 0 ? ["What happened in the emulator", ...parts].join("\n\n") : undefined;
  } catch (error) {
    return `The emulator cannot tell what happened: ${messageOf(error)}`;
  }
}
