// Fault rules: which requests they hit, and for how long.
import { hash } from "node:crypto";
import type { Alarm, Clock } from "../../engine/clock";
import type { DeliveryFault } from "../../engine/receiving";
import type { RequestTarget } from "../../sandbox/request-target";
import { ControlError } from "../../util/control-error";
import { toMilliseconds } from "../../util/duration";
import { textHas } from "../../util/search";
import type { SdkCall } from "./retries";
import type { FaultInfo, FaultRule } from "./schemas";

/** A rule that has hit a request. */
export interface FaultHit {
  id: string;
  rule: FaultRule;
  latencyMs?: number;
  /** Its name, if it is one of the explorer's effects. */
  effect?: string;
}

const MAX_RULES = 100;

export function endsRequest({ error, reset, dropResponse, partial }: FaultRule): boolean {
  return Boolean(error || reset || dropResponse || partial);
}

export function isAboutDelivery({ duplicate, reorder }: FaultRule): boolean {
  return Boolean(duplicate || reorder);
}

class ActiveRule implements FaultHit {
  readonly latencyMs: number;
  private hits = 0;
  private callCount = 0;
  private sparedCount = 0;
  private draws = 0;
  /** A receive asks once for each of its messages. */
  private readonly spared = new WeakSet<RequestTarget>();
  private readonly callsHit = new WeakSet<SdkCall>();
  private end: Alarm | undefined;

  /** `protocols` are those that have the rule's operation, its error and a queue of its name. */
  constructor(
    readonly id: string,
    readonly rule: FaultRule,
    private readonly protocols: string[],
    private readonly clock: Clock,
  ) {
    this.latencyMs = toMilliseconds(rule.latency ?? 0)!;
    if (rule.after === undefined) this.begin();
  }

  private get isOver(): boolean {
    return this.end !== undefined && this.clock.now() >= this.end.time;
  }

  get isActive(): boolean {
    const { attempts = Infinity, calls = Infinity } = this.rule;
    return this.hits < attempts && this.callCount < calls && !this.isOver;
  }

  /** Decides whether this request is hit, and counts it if so. */
  hit(target: RequestTarget, call: SdkCall, texts: string[]): boolean {
    const { calls, probability } = this.rule;
    if (!this.fits(target, texts) || this.isOver || this.spares(target)) return false;
    if (!this.callsHit.has(call)) {
      if (!this.isActive || (probability !== undefined && this.draw() >= probability)) return false;
      this.callCount++;
      if (calls !== undefined) this.callsHit.add(call);
    }
    this.begin();
    this.hits++;
    return true;
  }

  describe(): FaultInfo {
    return { id: this.id, ...this.rule, hits: this.hits, active: this.isActive };
  }

  cancel(): void {
    this.clock.cancel(this.end);
  }

  private fits(target: RequestTarget, texts: string[]): boolean {
    const { account = target.account, operation = target.operation, queue = target.queue } = this.rule;
    const { text, partial } = this.rule;
    return (
      this.protocols.includes(target.protocol) &&
      account === target.account &&
      (operation === target.operation || operation === target.family) &&
      (queue === target.queue || target.queues?.has(queue) === true) &&
      (!partial || target.messageRefs?.isBatch === true) &&
      (text === undefined || texts.some((one) => textHas(one, text)))
    );
  }

  private spares(target: RequestTarget): boolean {
    if (this.spared.has(target)) return true;
    if (this.sparedCount >= (this.rule.after ?? 0)) return false;
    this.sparedCount++;
    this.spared.add(target);
    return true;
  }

  private begin(): void {
    const { during } = this.rule;
    if (during !== undefined)
      this.end ??= this.clock.setAlarm(this.clock.now() + toMilliseconds(during)!, () => {}, "fault-ended");
  }

  private draw(): number {
    return hash("sha256", `${this.rule.seed ?? 0}/${this.draws++}`, "buffer").readUInt32BE() / 2 ** 32;
  }
}

/** A sandbox's rules, which apply in the order in which they were added. */
export class FaultRules {
  private rules: ActiveRule[] = [];
  private added = 0;

  constructor(private readonly clock: Clock) {}

  get needTexts(): boolean {
    return this.rules.some(({ rule }) => rule.text !== undefined);
  }

  get isEmpty(): boolean {
    return this.rules.length === 0;
  }

  add(rule: FaultRule, protocols: string[]): FaultInfo {
    if (this.rules.length >= MAX_RULES) {
      const spent = this.rules.find((one) => !one.isActive);
      if (!spent)
        throw new ControlError("Conflict", `There are ${MAX_RULES} active fault rules. Remove some first.`, {
          reason: "too-many-rules",
        });
      this.remove(spent.id);
    }
    const added = new ActiveRule(String(++this.added), rule, protocols, this.clock);
    this.rules.push(added);
    return added.describe();
  }

  list(): FaultInfo[] {
    return this.rules.map((one) => one.describe());
  }

  remove(id: string): void {
    const index = this.rules.findIndex((one) => one.id === id);
    if (index < 0)
      throw new ControlError("NotFound", `There is no fault rule ${id}.`, { reason: "no-such-rule" });
    this.rules.splice(index, 1)[0]!.cancel();
  }

  clear(): void {
    for (const one of this.rules) one.cancel();
    this.rules = [];
  }

  /**
   * The first rule that ends the request is the last to be asked. When a receive learns its messages, only the rules
   * with a `text` are, since the others have been asked already.
   */
  hitRequest(target: RequestTarget, call: SdkCall, texts: string[], isAtDelivery: boolean): FaultHit[] {
    const hits: FaultHit[] = [];
    for (const one of this.rules) {
      if (isAboutDelivery(one.rule) || (isAtDelivery && one.rule.text === undefined)) continue;
      if (one.hit(target, call, texts) && hits.push(one) && endsRequest(one.rule)) break;
    }
    return hits;
  }

  hitDelivery(
    fault: DeliveryFault,
    target: RequestTarget,
    call: SdkCall,
    texts: string[],
  ): FaultHit | undefined {
    return this.rules.find((one) => one.rule[fault] && one.hit(target, call, texts));
  }
}
