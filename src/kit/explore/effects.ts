// What the explorer can do to a call. A new effect is one entry here.
import type { KitAdapter } from "../../protocols/kit-adapter";
import type { MessageCall } from "../faults/injector";
import type { FaultRule } from "../faults/schemas";

interface EffectDefinition {
  /** Finishes a sentence that begins with the call. */
  words: string;
  /** Whether the real service could do it to this call. By default it could. */
  isPossible?(call: MessageCall, adapter: KitAdapter): boolean;
  rule(adapter: KitAdapter): FaultRule;
  /** Whether it also hits the SDK's retries. */
  lasts?: true;
}

function isLooseReceive({ queue, deliveries }: MessageCall, adapter: KitAdapter): boolean {
  return (
    deliveries.length > 0 && queue.policy.ordering !== "group" && !adapter.whyNeverOutOfOrder?.(queue.name)
  );
}

const TABLE = {
  "lost-reply": { words: "is carried out, but its reply is lost", rule: () => ({ dropResponse: true }) },
  "failed-call": {
    words: "fails, and so do all its retries",
    rule: ({ passingError: error }) => (error ? { error } : { reset: true }),
    lasts: true,
  },
  duplicate: {
    words: "gets messages that are then delivered again",
    isPossible: (call, adapter) =>
      isLooseReceive(call, adapter) &&
      call.deliveries.some(({ message }) => call.context.sandbox.engine.duplicates.isFresh(message)),
    rule: () => ({ duplicate: true }),
  },
  reorder: {
    words: "gets messages out of order",
    isPossible: (call, adapter) => isLooseReceive(call, adapter) && call.queue.counts().ready > 1,
    rule: () => ({ reorder: true }),
  },
  "partial-batch": {
    words: "is answered OK, but its last entry has failed",
    isPossible: ({ context }) => context.target.messageRefs?.isBatch === true,
    rule: () => ({ partial: true }),
  },
} satisfies Record<string, EffectDefinition>;

export type Effect = keyof typeof TABLE;
export const EFFECTS: Record<Effect, EffectDefinition> = TABLE;
export const EFFECT_NAMES = Object.keys(TABLE) as Effect[];
