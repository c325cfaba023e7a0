import { NoRoomError } from "../../engine/budget";
import { StoreFailedError } from "../../engine/engine";
import { ControlError } from "../errors";
import type { Scope } from "./scope";

/** Runs `work` when the engine is ready, and settles once all that it did or saw is stored. */
export async function whenStored<Result>(scope: Scope, work: () => Result): Promise<Awaited<Result>> {
  const { engine } = scope.realm;
  try {
    await engine.whenReady();
    if (scope.isAbandoned()) throw new ControlError("Unavailable", "The emulator has stopped.");
    if (engine.failure) throw engine.failure;
    try {
      return await work();
    } finally {
      // A refusal too may rest on a change that is not written yet.
      await engine.written();
    }
  } catch (error) {
    throw asUnavailable(error);
  }
}

/** Any other error is returned as it is. */
export function asUnavailable(error: unknown): unknown {
  const isPassing = error instanceof NoRoomError || error instanceof StoreFailedError;
  return isPassing ? new ControlError("Unavailable", error.message) : error;
}
