import { deferred } from "../../util/deferred";
import { clearTimeout, setTimeout } from "../../util/real-time";
import type { Signal } from "../../util/signal";
import { SECOND } from "../../util/units";

/** It opens by itself after this long, in case the client that shut it has died. */
const MAX_SHUT_MS = SECOND;

/** Holds requests back after a client has moved its fake timers, until it has moved the clock as well. */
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
