import { createHash } from "node:crypto";
import type { Alarm, Clock } from "../engine/clock";
import { toMilliseconds } from "../support/duration";
import { textHas } from "../support/search";
import { describeEffect } from "../shapes/fault-words";
import { ControlError } from "../shapes/errors";
import type { FaultInfo, FaultRule } from "../shapes/requests";
import type { Subject } from "./subject";

/** A rule that has hit a request, and what it does in words. */
export interface Struck {
  id: string;
  effect: string;
}

/** What fault rules do to a request as a whole. */
export interface Injection
  extends Struck, Pick<FaultRule, "error" | "reset" | "dropResponse" | "partial" | "text"> {
  latencyMs: number;
}

/** What follows from a rule, as the protocols see it. */
export interface Reach {
  /** Those that have its operation, its error and a queue of its name. */
  protocols: string[];
  /** Whether an SDK tries again after meeting it. */
  causesRetry: boolean;
}

const MAX_RULES = 100;
/** What an SDK that changes its request id makes by default. */
const ATTEMPTS_PER_CALL = 4;

class Fault {
  hits = 0;
  private sparedCount = 0;
  /** A receive asks once for each of its messages. */
  private readonly spared = new WeakSet<Subject>();
  private end: Alarm | undefined;
  private draws = 0;
  private callsHit = 0;
  private readonly callIds = new Set<string>();
  /** By fingerprint: how many more identical requests are taken for retries. */
  private readonly retriesLeft = new Map<string, number>();

  constructor(
    readonly id: string,
    readonly rule: FaultRule,
    private readonly reach: Reach,
    private readonly clock: Clock,
  ) {
    if (!rule.after) this.begin();
  }

  get struck(): Struck {
    return { id: this.id, effect: describeEffect(this.rule) };
  }

  private get isOver(): boolean {
    return this.end !== undefined && this.clock.now() >= this.end.time;
  }

  get isActive(): boolean {
    const { attempts = Infinity, calls = Infinity } = this.rule;
    return this.hits < attempts && this.callsHit < calls && !this.isOver;
  }

  fitsText(texts: string[]): boolean {
    const { text } = this.rule;
    return text === undefined || texts.some((one) => textHas(one, text));
  }

  /** Decides whether this request is hit, and counts it if so. */
  strikes(subject: Subject): boolean {
    const { protocol, account, operation, queue } = subject;
    const { rule } = this;
    const fits = (wanted: string | undefined, actual: string): boolean =>
      wanted === undefined || wanted === actual;
    if (!this.reach.protocols.includes(protocol) || !fits(rule.account, account)) return false;
    if (
      !(fits(rule.operation, operation) || rule.operation === subject.family) ||
      !(fits(rule.queue, queue) || subject.queues?.has(rule.queue!))
    )
      return false;
    if (rule.partial && !subject.mentions?.isBatch) return false;
    if (this.isOver || this.spares(subject)) return false;
    this.begin();
    if (!this.isRetry(subject)) {
      if (!this.isActive || (rule.probability !== undefined && this.draw() >= rule.probability)) return false;
      this.callsHit++;
      if (rule.calls !== undefined) this.expectRetries(subject);
    }
    this.hits++;
    return true;
  }

  describe(): FaultInfo {
    return { id: this.id, ...this.rule, hits: this.hits, active: this.isActive };
  }

  cancel(): void {
    this.clock.cancel(this.end);
  }

  private spares(subject: Subject): boolean {
    if (this.spared.has(subject)) return true;
    if (this.sparedCount >= (this.rule.after ?? 0)) return false;
    this.sparedCount++;
    this.spared.add(subject);
    return true;
  }

  private begin(): void {
    const { during } = this.rule;
    if (during !== undefined)
      this.end ??= this.clock.setAlarm(this.clock.now() + toMilliseconds(during)!, () => {}, "fault-ended");
  }

  private expectRetries({ callId, fingerprint }: Subject): void {
    if (callId !== "") this.callIds.add(callId);
    const print = this.reach.causesRetry && fingerprint?.();
    if (print) this.retriesLeft.set(print, ATTEMPTS_PER_CALL - 1);
  }

  private isRetry({ callId, fingerprint }: Subject): boolean {
    const print = (this.retriesLeft.size > 0 && fingerprint?.()) || "";
    const left = this.retriesLeft.get(print) ?? 0;
    // A client that repeats its id has no need of guesses.
    if (left <= 1 || this.callIds.has(callId)) this.retriesLeft.delete(print);
    else this.retriesLeft.set(print, left - 1);
    return left > 0 || this.callIds.has(callId);
  }

  private draw(): number {
    return (
      createHash("sha256")
        .update(`${this.rule.seed ?? 0}/${this.draws++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }
}

/** A realm's fault rules, which apply in the order in which they were added. */
export class Faults {
  private faults: Fault[] = [];
  private added = 0;

  constructor(private readonly clock: Clock) {}

  get needTexts(): boolean {
    return this.faults.some(({ rule }) => rule.text !== undefined);
  }

  get isEmpty(): boolean {
    return this.faults.length === 0;
  }

  add(rule: FaultRule, reach: Reach): FaultInfo {
    if (this.faults.length >= MAX_RULES) {
      const spent = this.faults.find((fault) => !fault.isActive);
      if (!spent)
        throw new ControlError("Conflict", `There are ${MAX_RULES} active fault rules. Remove some first.`);
      this.remove(spent.id);
    }
    const fault = new Fault(String(++this.added), rule, reach, this.clock);
    this.faults.push(fault);
    return fault.describe();
  }

  list(): FaultInfo[] {
    return this.faults.map((fault) => fault.describe());
  }

  remove(id: string): void {
    const index = this.faults.findIndex((fault) => fault.id === id);
    if (index < 0) throw new ControlError("NotFound", `There is no fault rule ${id}.`);
    this.faults.splice(index, 1)[0]!.cancel();
  }

  clear(): void {
    for (const fault of this.faults) fault.cancel();
    this.faults = [];
  }

  /**
   * Latencies add up. The first rule that ends the request is the last to be asked. At delivery, only those are
   * asked that could not tell at arrival.
   */
  injectionFor(subject: Subject, texts: string[], stage: "arrival" | "delivery"): Injection | undefined {
    let injection: Injection | undefined;
    for (const fault of this.faults) {
      const { latency, error, reset, dropResponse, duplicate, reorder, partial, text } = fault.rule;
      if (duplicate || reorder || (stage === "delivery" && text === undefined)) continue;
      if (!fault.fitsText(texts) || !fault.strikes(subject)) continue;
      const latencyMs = (injection?.latencyMs ?? 0) + toMilliseconds(latency ?? 0)!;
      injection = { ...fault.struck, latencyMs, error, reset, dropResponse, partial, text };
      if (error || reset || dropResponse || partial) break;
    }
    return injection;
  }

  /** A rule that has hit this request `already` does not count it again. */
  strike(
    kind: "duplicate" | "reorder",
    subject: Subject,
    texts: string[],
    already?: Struck,
  ): Struck | undefined {
    const fits = (fault: Fault): boolean =>
      fault.fitsText(texts) && (fault.id === already?.id || fault.strikes(subject));
    return this.faults.find((fault) => fault.rule[kind] && fits(fault))?.struck;
  }
}
