import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { Hold, processBudget } from "../engine/budget";
import { KIB } from "../support/units";

/** What a request costs before it has a body or a reply. */
export const REQUEST_BYTES = 2 * KIB;

const holdsBySocket = new WeakMap<Socket, Set<Hold>>();

/** The memory that one request holds, from its arrival until its reply is sent or its client has gone. */
export function holdForRequest(): Hold {
  const hold = new Hold(processBudget.inFlight);
  hold.add(REQUEST_BYTES);
  return hold;
}

/** Call it once the request's work is done, at the latest in the step that writes its reply. */
export function releaseWhenSent(hold: Hold, response: ServerResponse): void {
  const { socket } = response.req;
  if (socket.destroyed) return hold.release();
  const holds = holdsOf(socket).add(hold);
  response.on("finish", () => {
    holds.delete(hold);
    hold.release();
  });
}

/** A pipelined response that never got its turn emits nothing when the socket closes, so the socket is watched. */
function holdsOf(socket: Socket): Set<Hold> {
  const known = holdsBySocket.get(socket);
  if (known) return known;
  const holds = new Set<Hold>();
  holdsBySocket.set(socket, holds);
  socket.once("close", () => holds.forEach((hold) => hold.release()));
  return holds;
}
