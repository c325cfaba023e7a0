import { eventReader } from "../client/event-reader";
import { ControlError, type ErrorBody } from "../util/control-error";
import type { InputOf, OutputOf } from "../api/operations";
import { type OperationName, requestFor } from "../api/routes";
import type { ServerEvent } from "../kit/queues/schemas";
import { currentRoute } from "./route";

const TOKEN_KEY = "queuestone-token";

/** Kept for this tab only, and never put in a URL. */
export function setToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

/** Calls the control API of the sandbox that is shown. */
export async function call<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  signal?: AbortSignal,
): Promise<OutputOf<Name>> {
  const { path, ...init } = requestFor(name, input);
  return (await (await open(path, { ...init, signal })).json()) as OutputOf<Name>;
}

/** Settles when the stream ends. EventSource would not send the token. */
export async function follow(listener: (event: ServerEvent) => void, signal: AbortSignal): Promise<void> {
  const reader = (await open("/events", { signal })).body!.pipeThrough(new TextDecoderStream()).getReader();
  const feed = eventReader(listener);
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) feed(chunk.value);
}

async function open(path: string, init: RequestInit): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const { sandbox } = currentRoute();
  const base = sandbox && path !== "/sandboxes" ? `/_api/sandboxes/${sandbox}` : "/_api";
  const response = await fetch(base + path, {
    ...init,
    headers: token ? { authorization: `Bearer ${token}` } : {},
  }).catch(() => {
    const isLate = (init.signal?.reason as Error | undefined)?.name === "TimeoutError";
    throw new ControlError(
      "Unavailable",
      isLate ? "The server did not answer, so nothing was done." : "The server cannot be reached.",
    );
  });
  if (response.ok) return response;
  throw ControlError.fromBody((await response.json()) as ErrorBody);
}
