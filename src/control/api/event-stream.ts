import type { Response } from "express";
import { checkShape } from "../../shapes/mismatch";
import { MIB } from "../../support/units";
import type { Scope } from "../operations/scope";
import { watchOptions } from "../shapes";
import { watch } from "../watch";

/** A watcher that falls this far behind is cut off. */
const MAX_UNREAD_BYTES = 16 * MIB;
const EVENT_OVERHEAD_BYTES = 500;

/** Resolves when the stream has ended. */
export async function streamEvents(scope: Scope, input: object, response: Response): Promise<void> {
  checkShape(input, watchOptions);
  const { hold, wire } = scope.passage;
  let isEnded = false;
  const stopWatching = watch(scope, input, ({ type, data }) => {
    // Half is kept for requests, so that no number of readers can have them refused.
    const isCrowded = hold.share.freeBytes < hold.share.limitBytes / 2;
    if (response.writableLength > (isCrowded ? 0 : MAX_UNREAD_BYTES)) return void response.destroy();
    const bytes = Buffer.from(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`);
    const costBytes = bytes.length + EVENT_OVERHEAD_BYTES;
    hold.add(costBytes);
    response.write(bytes, () => void (isEnded || hold.add(-costBytes)));
  });
  response.req.socket.setTimeout(0);
  response.type("text/event-stream").flushHeaders();
  const undos = [stopWatching];
  await new Promise<void>((resolve) => {
    undos.push(scope.realm.closing.listen(resolve), wire.onGone(resolve));
    if (wire.isGone) resolve();
  });
  isEnded = true;
  for (const undo of undos) undo();
  response.end();
}
