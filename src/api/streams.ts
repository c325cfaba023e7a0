// The two answers that are streamed: events, and the export.
import { pipeline } from "node:stream/promises";
import type { Response } from "express";
import type { Scope } from "../kit/scope";
import { beginExport } from "./operations";
import type { ExportRecord } from "../kit/seeds/export-records";
import { exportText, JSON_SYNTAX } from "../kit/seeds/export-text";
import { checkSchema } from "../util/schema/mismatch";
import { MIB } from "../util/units";
import { watchOptions } from "../kit/queues/schemas";
import { watch } from "../kit/queues/watch";

/** A watcher that falls this far behind is cut off. */
const MAX_UNREAD_BYTES = 16 * MIB;
const EVENT_OVERHEAD_BYTES = 500;

/** Resolves when the stream has ended. */
export async function streamEvents(scope: Scope, input: object, response: Response): Promise<void> {
  checkSchema(input, watchOptions);
  const { memory, connection } = scope.context;
  let isEnded = false;
  const stopWatching = watch(scope, input, ({ type, data }) => {
    // Half is kept for requests, so that no number of readers can have them refused.
    const isCrowded = memory.pool.freeBytes < memory.pool.limitBytes / 2;
    if (response.writableLength > (isCrowded ? 0 : MAX_UNREAD_BYTES)) return void response.destroy();
    const bytes = Buffer.from(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`);
    const costBytes = bytes.length + EVENT_OVERHEAD_BYTES;
    memory.add(costBytes);
    response.write(bytes, () => void (isEnded || memory.add(-costBytes)));
  });
  response.req.socket.setTimeout(0);
  response.type("text/event-stream").flushHeaders();
  const undos = [stopWatching];
  await new Promise<void>((resolve) => {
    undos.push(scope.sandbox.closing.listen(resolve), connection.onGone(resolve));
    if (connection.isGone) resolve();
  });
  isEnded = true;
  for (const undo of undos) undo();
  response.end();
}

/** A failure on the way cuts the connection, so that no client takes a part for the whole. */
export async function streamExport(
  scope: Scope,
  input: { records?: boolean },
  response: Response,
): Promise<void> {
  const records = await beginExport(scope, input);
  response.type(input.records ? "application/jsonl" : "json");
  const text = input.records ? linesOf(records) : exportText(records, JSON_SYNTAX);
  const stopListening = scope.sandbox.closing.listen(() => response.destroy());
  await pipeline(text, response).catch(() => response.destroy());
  stopListening();
}

async function* linesOf(records: AsyncIterable<ExportRecord>): AsyncGenerator<string> {
  for await (const record of records) yield `${JSON.stringify(record)}\n`;
}
