import { eventReader } from "../control/client/event-reader";
import { ControlError, type ControlErrorCode } from "../shapes/errors";
import type { InputOf, OutputOf } from "../control/operations/table";
import { type OperationName, requestFor } from "../control/routes";
import type { ServerEvent } from "../control/shapes";

const TOKEN_KEY = "queuestone-token";

/** Kept for this tab only, and never put in a URL. */
export function setToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export async function call<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name>> {
  const { path, ...init } = requestFor(name, input);
  return (await (await open(path, init)).json()) as OutputOf<Name>;
}

/** Settles when the stream ends. EventSource would not send the token. */
export async function follow(listener: (event: ServerEvent) => void, signal: AbortSignal): Promise<void> {
  const reader = (await open("/events", { signal })).body!.pipeThrough(new TextDecoderStream()).getReader();
  const feed = eventReader(listener);
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) feed(piece.value);
}

async function open(path: string, init: RequestInit): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(`/_api${path}`, {
    ...init,
    headers: token ? { authorization: `Bearer ${token}` } : {},
  }).catch(() => {
    throw new ControlError("Unavailable", "The server cannot be reached.");
  });
  if (response.ok) return response;
  const { error } = (await response.json()) as { error: { code: ControlErrorCode; message: string } };
  throw new ControlError(error.code, error.message);
}
