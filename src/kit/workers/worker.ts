import type { Queue } from "../../engine/queue";
import type { RequestContext } from "../../sandbox/request-context";
import { deferred } from "../../util/deferred";
import { realNow } from "../../util/real-time";
import { Signal } from "../../util/signal";
import type { PendingTimer } from "./probe";

/** What a worker's host must do with it. */
export type WorkerOrder = "shutdown" | "crash" | "end";

/** Where a step or a queue call waits until the scheduler lets it go on. */
export interface SchedulerGate {
  readonly worker: Worker;
  /** The same for those that repeat each other. */
  readonly key: string;
  readonly isStep?: boolean;
  /** Set for a call that is about no message, such as a check that a queue exists. No fault can strike it. */
  readonly isAboutQueue?: boolean;
  /** A sleep is no request of a protocol, and its gate does not open before there is a reason to wake. */
  readonly isSleep?: boolean;
  /** For a sleep that ends at a message time. */
  readonly wakesAt?: number;
  /** For a receive, or a sleep until there is a message: the queues that it reads and that exist. */
  readonly queues?: () => Queue[];
  /** A receive with no time limit cannot be answered with nothing. */
  readonly waitsForever?: boolean;
  /** Whether it came while a step of its worker was running, and so may be part of that step. */
  readonly cameInStep?: boolean;
  /** Set while it lets all others go first. */
  isOvertaken?: boolean;
  open(): void;
}

/** One start of a worker. A restart keeps the name, and has a new id and new credentials. */
export class Worker {
  state: "running" | "stopping" | "dead" = "running";
  /** Whether another start follows this one. */
  restarts = true;
  /** Whether it was killed because it would not shut down. */
  wasTooSlow = false;
  /** Its function has returned what stops it. */
  hasStarted = false;
  /** Its function has ended, though what that started may go on. */
  hasReturned = false;
  /** Whether it has made any call or step, and whether one of those could have changed anything. */
  hasCalled = false;
  hasActed = false;
  gates: SchedulerGate[] = [];
  runningSteps = 0;
  /** In real time: when its latest step began, and since when it has been in one without a break. */
  stepBeganAt = 0;
  inStepsSince = 0;
  /** Whether it renews its leases by the server's timers, so that time may pass during a step. */
  hasHeartbeat = false;
  /** Its calls that are past their gates. Long polls wait there while nobody waits for the workers to settle. */
  readonly requests = new Set<RequestContext>();
  readonly queuesRead = new Set<Queue>();
  /** The messages that it has been given and may still be at work on. By id, with their queues. */
  readonly messages = new Map<string, Queue>();
  /** How many deliveries it has neither deleted nor given back. One message may be among them twice. */
  openDeliveries = 0;
  /** Cleared when it has been waited for in vain, as when all its handlers are taken. */
  pollsWhileBusy = true;
  /** In message time. */
  stalledUntil: number | undefined;
  /** Its timers that fall due during its stall, and so fire as soon as that is over. */
  overdueTimers: PendingTimer[] = [];
  /** Since the queues last changed, by a gate's key: how often it has come to nothing. */
  readonly repeats = new Map<string, number>();
  /** Since its last call or step. */
  idleTimers = 0;
  /** Its last call or step: its name, when it was in real time and on the probe's timeline, and the last timer then. */
  last = { name: "", realTime: realNow(), time: 0, serial: 0, wasEmptyPoll: false };
  /** Grows with each delivery to any worker, so that they take turns. */
  lastServed = 0;

  order: WorkerOrder | undefined;
  readonly ordered = new Signal();
  /** Resolves once its host has passed on a shutdown, or it is dead. */
  readonly informed = deferred();

  constructor(
    readonly id: string,
    readonly name: string,
  ) {}

  get isDead(): boolean {
    return this.state === "dead";
  }

  /** Whether it is waiting for us. */
  get isParked(): boolean {
    return this.gates.length > 0 || [...this.requests].some(({ hasWaited }) => hasWaited);
  }

  /** Its steps and calls that are under way, other than polls. */
  get activities(): number {
    return this.runningSteps + this.gates.filter(({ queues }) => !queues).length;
  }

  /** Its sleeps that end at a message time. */
  get timedSleeps(): SchedulerGate[] {
    return this.gates.filter(({ wakesAt }) => wakesAt !== undefined);
  }

  get isPolling(): boolean {
    return this.gates.some(({ queues }) => queues);
  }

  /** When the last of its leases ends, if it has any. */
  get leasedUntil(): number | undefined {
    const leased = [...this.messages].flatMap(([id, queue]) => queue.find(id) ?? []);
    const ends = leased.filter(({ state }) => state === "leased").map(({ visibleAt }) => visibleAt);
    return ends.length > 0 ? Math.max(...ends) : undefined;
  }

  /** Whether a receive of that name is under way. */
  isReceivingBy(operation: string): boolean {
    return [...this.requests].some(
      ({ target }) => target.operation === operation && target.messageRefs?.attempt === "receive",
    );
  }

  closeDeliveries(count: number): void {
    this.openDeliveries = Math.max(0, this.openDeliveries - count);
  }

  shutDown(): void {
    this.state = "stopping";
    this.give("shutdown");
    this.repeats.clear();
    for (const request of this.requests) request.endWait();
  }

  /** Its gates never open. */
  kill(order: "crash" | "end"): void {
    if (this.isDead) return;
    this.state = "dead";
    this.stalledUntil = undefined;
    this.messages.clear();
    this.give(order);
    this.informed.resolve();
    for (const request of this.requests) request.endWait();
  }

  private give(order: WorkerOrder): void {
    this.order = order;
    this.ordered.raise();
  }
}
