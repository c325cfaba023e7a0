import { eventReader } from "../client/event-reader";
import { ControlError, type ErrorBody } from "../util/control-error";
import type { InputOf, OutputOf } from "../api/operations";
import { type OperationName, requestFor } from "../api/routes";
import type { ServerEvent } from "../kit/queues/schemas";
import { currentRoute } from "./route";

const TOKEN_KEY = "queuestone-token";
const unansweredChanges = new Set<RequestInit>();

/** A request to change something got no answer. A browser cannot tell whether it arrived. */
export class InDoubtError extends Error {
  constructor() {
    super("The server cannot be reached, and gave no answer. The action may have happened.");
  }
}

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
  const { path, ...request } = requestFor(name, input);
  const init = { ...request, signal };
  if (init.method !== "GET") unansweredChanges.add(init);
  try {
    return await jsonOf<OutputOf<Name>>(await open(path, init), init);
  } finally {
    unansweredChanges.delete(init);
  }
}

export function isAnyChangeUnanswered(): boolean {
  return unansweredChanges.size > 0;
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
  }).catch(() => failUnanswered(init));
  if (response.ok) return response;
  throw ControlError.fromBody(await jsonOf<ErrorBody>(response, init));
}

function jsonOf<Body>(response: Response, init: RequestInit): Promise<Body> {
  return response.json().catch(() => failUnanswered(init)) as Promise<Body>;
}

function failUnanswered({ method = "GET", signal }: RequestInit): never {
  if (method !== "GET") throw new InDoubtError();
  const isLate = (signal?.reason as Error | undefined)?.name === "TimeoutError";
  throw new ControlError(
    "Unavailable",
    isLate ? "The server did not answer, so nothing was done." : "The server cannot be reached.",
  );
}
