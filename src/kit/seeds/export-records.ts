import type { ExportedSeed, MessageDescription, SeedQueue } from "./schemas";
import { entriesOf } from "./sections";

export interface ExportPage {
  messages: MessageDescription[];
  /** On a queue's last page. */
  end?: { damaged: number };
}

/** First the outline, and then the pages that fill each of its empty lists of messages in turn. */
export type ExportRecord = { outline: ExportedSeed } | ExportPage;

export function queuesToFill(outline: ExportedSeed): SeedQueue[] {
  return entriesOf(outline)
    .map(({ description }) => description)
    .filter(({ messages }) => messages);
}

export async function collectExport(
  records: AsyncIterable<ExportRecord>,
  onProgress?: (messages: number) => void,
): Promise<ExportedSeed> {
  let seed: ExportedSeed = {};
  let unfilled: SeedQueue[] = [];
  let exported = 0;
  for await (const record of records) {
    if ("outline" in record) {
      seed = record.outline;
      unfilled = queuesToFill(seed).reverse();
      continue;
    }
    const queue = unfilled.at(-1)!;
    queue.messages!.push(...record.messages);
    if (record.end?.damaged) queue.damagedMessages = record.end.damaged;
    if (record.end) unfilled.pop();
    exported += record.messages.length;
    onProgress?.(exported);
  }
  return seed;
}
