import type { Delivery } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import type { DeliveryFault } from "../../engine/receiving";
import { Failure, type Outcome } from "../../sandbox/outcome";
import type { MessageFaults, RequestContext } from "../../sandbox/request-context";
import { readMessageRefs } from "../../sandbox/request-target";
import { deferred } from "../../util/deferred";
import { clearTimeout, setTimeout } from "../../util/real-time";
import { textHas } from "../../util/search";
import type { Retries, SdkCall } from "./retries";
import { endsRequest, type FaultHit, type FaultRules } from "./rules";

/** A request that sends, is given, or names at least one message. */
export interface MessageCall {
  context: RequestContext;
  sdkCall: SdkCall;
  queue: Queue;
  /** For a receive. */
  deliveries: Delivery[];
}

/** Asked about each such request that no rule has hit. */
export type FaultChooser = (call: MessageCall) => FaultHit | undefined;

interface FaultSources {
  faults: FaultRules;
  retries: Retries;
  chooseFault: FaultChooser | undefined;
}

/** Finds the faults for one request, as more of it becomes known, and carries them out. */
export class Injector implements MessageFaults {
  private readonly hits: FaultHit[] = [];
  private readonly sdkCall: SdkCall;
  private texts: string[] = [];
  private hasDelivered = false;
  /** From rules that could tell only from a receive's messages that they apply. */
  private lateLatencyMs = 0;

  constructor(
    private readonly sources: FaultSources,
    private readonly context: RequestContext,
  ) {
    this.sdkCall = sources.retries.begin(context.target, context.worker);
  }

  /** The last fault that hit it. */
  get hit(): FaultHit | undefined {
    return this.hits.at(-1);
  }

  async beforeCall(): Promise<void> {
    const { faults, chooseFault } = this.sources;
    const { queue, messages = [] } =
      ((faults.needTexts || chooseFault) && readMessageRefs(this.context.target)) || {};
    this.texts = messages.map(({ text, id = "" }) => {
      const message = queue!.find(id);
      return text ?? (message && queue!.read([message])[0]?.body.text) ?? "";
    });
    const latencyMs = this.findHits(messages.length > 0 ? queue : undefined, []);
    if (latencyMs > 0) await this.delay(latencyMs);
    this.refuseIfTold();
  }

  onDelivery(queue: Queue, deliveries: Delivery[]): void {
    if (this.hasDelivered) return;
    this.hasDelivered = true;
    this.texts = deliveries.map(({ body }) => body.text);
    this.lateLatencyMs = this.findHits(queue, deliveries);
    this.refuseIfTold();
  }

  async beforeReply(answered: Outcome): Promise<Outcome> {
    if (this.lateLatencyMs > 0) await this.delay(this.lateLatencyMs);
    const ending = this.hits.findLast(({ rule }) => endsRequest(rule));
    if (ending) answered.reason = `Fault rule ${ending.id} did this.`;
    const { reset, dropResponse } = ending?.rule ?? {};
    const cut = { status: 0, outcome: reset ? "ConnectionReset" : "ResponseDropped" };
    const outcome = reset || dropResponse ? { ...answered, ...cut } : answered;
    this.context.cause.sdkCall = this.sdkCall;
    this.sources.retries.end(this.sdkCall, outcome, this.context.connection.isGone);
    return outcome;
  }

  wants(fault: DeliveryFault, text?: string): boolean {
    const texts = text === undefined ? this.texts : [text];
    const fits = ({ rule }: FaultHit): boolean =>
      rule[fault] === true && texts.some((one) => textHas(one, rule.text ?? ""));
    if (this.hits.some(fits)) return true;
    const hit = this.sources.faults.hitDelivery(fault, this.context.target, this.sdkCall, texts);
    return hit !== undefined && this.hits.push(hit) > 0;
  }

  /** The entries whose text fits the rule, or else the last. */
  failsEntry(index: number, count: number): boolean {
    const { partial, text } = this.hit?.rule ?? {};
    if (!partial) return false;
    return text ? textHas(this.texts[index] ?? "", text) : index === count - 1;
  }

  /** Returns the latency that they add. Without a `queue`, the request has no message. */
  private findHits(queue: Queue | undefined, deliveries: Delivery[]): number {
    const { sources, context, sdkCall, hits } = this;
    const found = sources.faults.hitRequest(context.target, sdkCall, this.texts, deliveries.length > 0);
    hits.push(...found);
    const chosen =
      queue && hits.length === 0 && sources.chooseFault?.({ context, sdkCall, queue, deliveries });
    if (chosen) hits.push(chosen);
    return found.reduce((total, { latencyMs = 0 }) => total + latencyMs, 0);
  }

  private refuseIfTold(): void {
    const { reset, error } = this.hit?.rule ?? {};
    if (reset || error) throw new Failure("injected", error ?? "");
  }

  /** A client that gives up does not stop the operation, as it would not on a slow network. */
  private async delay(durationMs: number): Promise<void> {
    const { promise, resolve } = deferred();
    const timer = setTimeout(resolve, durationMs);
    const stopListening = this.context.sandbox.interruption.listen(resolve);
    await promise;
    clearTimeout(timer);
    stopListening();
  }
}
