import { deferred } from "../../util/deferred";
import { clearTimeout, setTimeout } from "../../util/real-time";
import type { Signal } from "../../util/signal";
import { SECOND } from "../../util/units";

/** It opens by itself after this long, in case the client that shut it has died. */
const MAX_SHUT_MS = SECOND;

/** Holds requests back for the moment between a client's moving its own timers and its moving the clock. */
export class RequestGate {
  /** What a request must wait for, if anything. */
  opened: Promise<void> | undefined;
  open = (): void => {};

  constructor(private readonly interruption: Signal) {}

  shut(): void {
    this.open();
    const { promise, resolve } = deferred();
    this.opened = promise;
    this.open = () => {
      clearTimeout(timer);
      stopListening();
      this.opened = undefined;
      resolve();
    };
    const timer = setTimeout(this.open, MAX_SHUT_MS);
    const stopListening = this.interruption.listen(this.open);
  }
}
