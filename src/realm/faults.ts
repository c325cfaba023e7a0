import { createHash } from "node:crypto";
import { toMilliseconds } from "../support/duration";
import { ControlError } from "../shapes/errors";
import type { FaultInfo, FaultRule } from "../shapes/requests";
import type { Subject } from "./passage";

/** What fault rules do to a request as a whole. */
export interface Injection extends Pick<FaultRule, "error" | "reset" | "dropResponse"> {
  ruleId: string;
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
  private draws = 0;
  private callsHit = 0;
  private readonly callIds = new Set<string>();
  /** By fingerprint: how many more identical requests are taken for retries. */
  private readonly retriesLeft = new Map<string, number>();

  constructor(
    readonly id: string,
    readonly rule: FaultRule,
    private readonly reach: Reach,
  ) {}

  get isActive(): boolean {
    const { attempts = Infinity, calls = Infinity } = this.rule;
    return this.hits < attempts && this.callsHit < calls;
  }

  /** Decides whether this request is hit, and counts it if so. */
  strikes(subject: Subject): boolean {
    const { protocol, account, operation, queue } = subject;
    const { rule } = this;
    const fits = (wanted: string | undefined, actual: string): boolean =>
      wanted === undefined || wanted === actual;
    if (!this.reach.protocols.includes(protocol) || !fits(rule.account, account)) return false;
    if (!fits(rule.operation, operation) || !fits(rule.queue, queue)) return false;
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
    const fault = new Fault(String(++this.added), rule, reach);
    this.faults.push(fault);
    return fault.describe();
  }

  list(): FaultInfo[] {
    return this.faults.map((fault) => fault.describe());
  }

  remove(id: string): void {
    const index = this.faults.findIndex((fault) => fault.id === id);
    if (index < 0) throw new ControlError("NotFound", `There is no fault rule ${id}.`);
    this.faults.splice(index, 1);
  }

  clear(): void {
    this.faults = [];
  }

  /** Latencies add up. The first rule that ends the request is the last to be asked. */
  injectionFor(subject: Subject): Injection | undefined {
    let injection: Injection | undefined;
    for (const fault of this.faults) {
      const { latency, error, reset, dropResponse, duplicate, reorder } = fault.rule;
      if (duplicate || reorder || !fault.strikes(subject)) continue;
      const latencyMs = (injection?.latencyMs ?? 0) + toMilliseconds(latency ?? 0)!;
      injection = { ruleId: fault.id, latencyMs, error, reset, dropResponse };
      if (error || reset || dropResponse) break;
    }
    return injection;
  }

  strike(kind: "duplicate" | "reorder", subject: Subject, struck: string | undefined): string | undefined {
    return this.faults.find((fault) => fault.rule[kind] && (fault.id === struck || fault.strikes(subject)))
      ?.id;
  }
}
