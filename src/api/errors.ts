import { NoRoomError } from "../engine/budget";
import { StoreFailedError } from "../engine/engine";
import { Failure } from "../sandbox/outcome";
import { ControlError } from "../util/control-error";
import { messageOf } from "../util/errors";

export function toControlError(error: unknown): ControlError {
  if (error instanceof ControlError) return error;
  const message = messageOf(error);
  if (error instanceof NoRoomError || error instanceof StoreFailedError)
    return new ControlError("Unavailable", message);
  if (error instanceof Failure && error.kind === "tooLarge")
    return new ControlError("TooLarge", `${message} \`queuestone import\` has no such limit.`);
  // Express marks a path that it cannot decode.
  const isBadRequest = error instanceof Failure || (error as { status?: number }).status === 400;
  return Object.assign(new ControlError(isBadRequest ? "InvalidInput" : "InternalError", message), {
    cause: error,
  });
}
