import { SqsError } from "../errors";
import type { SqsParameters } from "../input";
import { type SqsCall, type SqsResult, unlessEmpty } from "./call";

const MAX_ENTRIES = 10;

export function entriesOf({ input, exchange }: SqsCall): SqsParameters[] {
  const entries = input.structures("Entries");
  if (entries.length === 0) {
    throw new SqsError(
      "EmptyBatchRequest",
      `There should be at least one ${exchange.target.operation}RequestEntry in the request.`,
    );
  }
  if (entries.length > MAX_ENTRIES) {
    throw new SqsError(
      "TooManyEntriesInBatchRequest",
      `Maximum number of entries per request are ${MAX_ENTRIES}. You have sent ${entries.length}.`,
    );
  }
  const ids = entries.map((entry) => entry.text("Id") ?? "");
  if (!ids.every((id) => /^[\w-]{1,80}$/.test(id))) throw new SqsError("InvalidBatchEntryId");
  const repeated = ids.find((id, index) => ids.indexOf(id) < index);
  if (repeated) throw new SqsError("BatchEntryIdsNotDistinct", `Id ${repeated} repeated.`);
  return entries;
}

/** An entry that is refused does not stop the others. */
export function forEachEntry(
  { exchange }: SqsCall,
  entries: SqsParameters[],
  perform: (entry: SqsParameters) => SqsResult | void,
): SqsResult {
  const successful: SqsResult[] = [];
  const failed: SqsResult[] = [];
  for (const [index, entry] of entries.entries()) {
    const Id = entry.text("Id");
    if (exchange.failsEntry(index, entries.length)) {
      failed.push({
        Id,
        SenderFault: false,
        Code: "InternalError",
        Message: "We encountered an internal error. Please try again.",
      });
      continue;
    }
    try {
      successful.push({ Id, ...perform(entry) });
    } catch (error) {
      if (!(error instanceof SqsError)) throw error;
      failed.push({ Id, SenderFault: true, Code: error.queryCode, Message: error.message });
    }
  }
  return { Successful: unlessEmpty(successful), Failed: unlessEmpty(failed) };
}
