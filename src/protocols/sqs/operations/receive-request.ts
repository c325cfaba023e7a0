import { SECOND } from "../../../support/units";
import type { Input } from "../input";
import { isFifo, MAX_VISIBILITY_SECONDS, MAX_WAIT_SECONDS, type SqsQueue } from "../model";
import { readId } from "./call";
import type { Selection } from "./receive-reply";

const MAX_MESSAGES = 10;

export interface ReceiveRequest extends Selection {
  count: number;
  leaseMs: number;
  waitMs: number;
  attemptId: string | undefined;
}

/** The queue's settings fill in what the caller leaves out. */
export function readReceiveRequest(
  input: Input,
  { name, attributes: { settings } }: SqsQueue,
): ReceiveRequest {
  return {
    count: input.integer("MaxNumberOfMessages", 1, MAX_MESSAGES) ?? 1,
    leaseMs: (readVisibilitySeconds(input) ?? Number(settings.VisibilityTimeout)) * SECOND,
    waitMs: (readWaitSeconds(input) ?? Number(settings.ReceiveMessageWaitTimeSeconds)) * SECOND,
    attemptId: isFifo(name) ? readId(input, "ReceiveRequestAttemptId") : undefined,
    systemNames: new Set([...input.texts("AttributeNames"), ...input.texts("MessageSystemAttributeNames")]),
    patterns: input.texts("MessageAttributeNames"),
  };
}

export function readVisibilitySeconds(input: Input): number | undefined {
  return input.integer(
    "VisibilityTimeout",
    0,
    MAX_VISIBILITY_SECONDS,
    `Must be between 0 and ${MAX_VISIBILITY_SECONDS}.`,
  );
}

function readWaitSeconds(input: Input): number | undefined {
  return input.integer(
    "WaitTimeSeconds",
    0,
    MAX_WAIT_SECONDS,
    `Must be >= 0 and <= ${MAX_WAIT_SECONDS}, if provided.`,
  );
}
