import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { KIB, MIB } from "../support/units";
import { MAX_BYTES_IN_FLIGHT } from "./limits";

export class OverloadError extends Error {
  override readonly name = "OverloadError";
  constructor() {
    super(`Requests in flight hold more than ${MAX_BYTES_IN_FLIGHT / MIB} MiB. Send fewer at a time.`);
  }
}

/** What a request costs before it has a body or a reply. */
const REQUEST_BYTES = 2 * KIB;

/** Memory belongs to the process, so all its servers share this. */
let totalBytes = 0;
const holdsBySocket = new WeakMap<Socket, Set<Hold>>();

/** The memory that one request holds, from its arrival until its reply is sent or its client has gone. */
export class Hold {
  private bytes = 0;
  private released = false;
  private readonly siblings: Set<Hold>;

  constructor(request: IncomingMessage, response: ServerResponse) {
    this.siblings = holdsOf(request.socket).add(this);
    response.on("finish", () => this.release());
    this.add(REQUEST_BYTES);
  }

  add(bytes: number): void {
    if (this.released) return;
    this.bytes += bytes;
    totalBytes += bytes;
  }

  /** While it is, work that would take more memory is refused. */
  get isOverloaded(): boolean {
    return totalBytes > MAX_BYTES_IN_FLIGHT;
  }

  release(): void {
    this.add(-this.bytes);
    this.released = true;
    this.siblings.delete(this);
  }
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
