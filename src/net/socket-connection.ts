import type { Socket } from "node:net";
import type { Connection } from "../sandbox/connection";
import { rememberingLast } from "../util/remember-last";

const unmapped = rememberingLast((address) => address.replace(/^::ffff:/, ""));

export class SocketConnection implements Connection {
  /** Read at once, since a closed socket forgets it. */
  readonly client: string;

  constructor(readonly socket: Socket) {
    this.client = unmapped(socket.remoteAddress ?? "");
  }

  get isGone(): boolean {
    return !this.socket.readable;
  }

  onGone(listener: () => void): () => void {
    this.socket.setMaxListeners(0).once("end", listener).once("close", listener);
    return () => this.socket.off("end", listener).off("close", listener);
  }

  cut(): void {
    // Only a plain TCP socket can send a reset, and Node never closes one that tries after its end.
    if ("encrypted" in this.socket || !this.socket.writable) this.socket.destroy();
    else this.socket.resetAndDestroy();
  }
}
