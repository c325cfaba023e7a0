import type { Outcome } from "../../sandbox/outcome";
import type { RequestTarget } from "../../sandbox/request-target";
import type { WorkerIdentity } from "../../sandbox/sandbox";

/** One call of an SDK. All its attempts have the same object. */
export interface SdkCall {
  readonly key: string;
  readonly hasId: boolean;
  attempts: number;
}

/** What an SDK that changes its request id makes by default. */
const ATTEMPTS_WITHOUT_ID = 4;
const MAX_OPEN_CALLS = 1000;

/** The one judge of whether a request is a retry: it is if it repeats a call that has not had its answer. */
export class Retries {
  private readonly open = new Map<string, SdkCall>();

  begin(
    { callId, fingerprint, operation, queue }: RequestTarget,
    worker: WorkerIdentity | undefined,
  ): SdkCall {
    const print = fingerprint?.() ?? "";
    // .NET's queue trigger gives one id to several different calls.
    const key = (print && `${print} ${worker?.name}`) || (callId && [callId, operation, queue].join(" "));
    const call = this.open.get(key) ?? { key, hasId: !print, attempts: 0 };
    call.attempts++;
    // An SDK may time out and try again at any moment. Without an id, that looks like a second worker's call.
    if (call.hasId) this.keep(call);
    else this.open.delete(key);
    return call;
  }

  end(call: SdkCall, { status }: Outcome, isClientGone: boolean): void {
    const isUnanswered = isClientGone || status === 0 || status >= 500;
    if (call.hasId ? isUnanswered || status >= 400 : isUnanswered && call.attempts < ATTEMPTS_WITHOUT_ID)
      this.keep(call);
    else if (this.open.get(call.key) === call) this.open.delete(call.key);
  }

  private keep(call: SdkCall): void {
    if (call.key) this.open.set(call.key, call);
    if (this.open.size > MAX_OPEN_CALLS) this.open.delete(this.open.keys().next().value!);
  }
}
