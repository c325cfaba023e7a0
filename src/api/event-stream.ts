import type { Response } from "express";
import { checkSchema } from "../util/schema/mismatch";
import { MIB } from "../util/units";
import type { Scope } from "../kit/scope";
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
