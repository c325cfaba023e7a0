import { hash } from "node:crypto";
import type { Outcome } from "../../sandbox/outcome";
import type { RequestContext } from "../../sandbox/request-context";
import { readMessageRefs, type RequestTarget } from "../../sandbox/request-target";
import type { WorkerIdentity } from "../../sandbox/sandbox";

/** One call of an SDK. All its attempts have the same object. */
export interface SdkCall {
  readonly key: string;
  readonly hasId: boolean;
  attempts: number;
  hasLostReply: boolean;
  /** The id of its first attempt in the request log. */
  firstRequest?: number;
}

/** What an SDK that changes its request id makes by default. */
const ATTEMPTS_WITHOUT_ID = 4;
const MAX_OPEN_CALLS = 1000;

/** The one judge of whether a request is a retry: it is if it repeats a call that has not had its answer. */
export class Retries {
  private readonly open = new Map<string, SdkCall>();

  begin(target: RequestTarget, worker: WorkerIdentity | undefined): SdkCall {
    const print = target.fingerprint?.() ?? "";
    const key = print ? `${print} ${worker?.name}` : target.callId && keyOf(target);
    const call = this.open.get(key) ?? { key, hasId: !print, attempts: 0, hasLostReply: false };
    call.attempts++;
    // An SDK may time out and try again at any moment. Without an id, that looks like a second worker's call.
    if (call.hasId) this.keep(call);
    else this.open.delete(key);
    return call;
  }

  end(call: SdkCall, { status }: Outcome, isClientGone: boolean): void {
    const isLost = isClientGone || status === 0;
    const isUnanswered = isLost || status >= 500;
    call.hasLostReply ||= isLost;
    if (call.hasId ? isUnanswered || status >= 400 : isUnanswered && call.attempts < ATTEMPTS_WITHOUT_ID)
      this.keep(call);
    else if (this.open.get(call.key) === call) this.open.delete(call.key);
  }

  /** For a request that no fault could hit. It costs nothing until the server has failed a call, as when it throttles. */
  judgeAnswered({ target, worker, connection }: RequestContext, outcome: Outcome): SdkCall | undefined {
    if (this.open.size === 0 && outcome.status < 500) return undefined;
    const call = this.begin(target, worker);
    this.end(call, outcome, connection.isGone);
    return call;
  }

  private keep(call: SdkCall): void {
    if (call.key) this.open.set(call.key, call);
    if (this.open.size > MAX_OPEN_CALLS) this.open.delete(this.open.keys().next().value!);
  }
}

/** The id alone will not do: .NET's queue trigger gives one to a poll, and to its calls for each message that it cannot decode. */
function keyOf(target: RequestTarget): string {
  const { callId, operation, queue } = target;
  return hash("sha256", JSON.stringify([callId, operation, queue, readMessageRefs(target)?.messages]));
}
