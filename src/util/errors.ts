/** A problem that the user can fix. Its message is complete, so it is shown without a stack. */
export class UsageError extends Error {
  override readonly name: string = "UsageError";
}

// Node's own errors fail `instanceof Error` inside Jest, so these only look at fields.
type ErrorLike = { message?: string; code?: string; cause?: unknown } | undefined;

export function messageOf(error: unknown): string {
  return (error as ErrorLike)?.message ?? String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as ErrorLike)?.code;
}

export function rootCause(error: unknown): unknown {
  const cause = (error as ErrorLike)?.cause;
  return cause === undefined ? error : rootCause(cause);
}
