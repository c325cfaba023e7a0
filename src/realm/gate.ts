import { deferred } from "../support/deferred";
import { clearTimeout, setTimeout } from "../support/real-time";
import { SECOND } from "../support/units";

/** Whoever shut it may have died. */
const MAX_SHUT_MS = SECOND;

/** Holds requests back for the moment between a client's moving its own timers and its moving the clock. */
export class Gate {
  private closure: { promise: Promise<void>; resolve(): void; timer: NodeJS.Timeout } | undefined;

  /** What a request must wait for, if anything. */
  get opened(): Promise<void> | undefined {
    return this.closure?.promise;
  }

  shut(): void {
    this.open();
    this.closure = { ...deferred(), timer: setTimeout(() => this.open(), MAX_SHUT_MS) };
  }

  open(): void {
    clearTimeout(this.closure?.timer);
    this.closure?.resolve();
    this.closure = undefined;
  }
}
