// What the explorer can do to a call or a step. A new effect is one entry here.
import type { KitAdapter } from "../../protocols/kit-adapter";
import type { MessageCall } from "../faults/injector";
import type { FaultRule } from "../faults/schemas";
import type { Scheduler } from "../workers/scheduler";
import type { StepAction } from "../workers/schemas";
import type { Worker } from "../workers/worker";
import type { Effect } from "./types";

/** A queue call with a message, or else a step. Each is a point at which one fault can happen. */
export interface FaultPoint {
  call?: MessageCall & { adapter: KitAdapter };
  /** Undefined for a client that we did not start. */
  worker: Worker | undefined;
  scheduler: Scheduler;
}

interface EffectDefinition {
  /** `point` is such as "DeleteMessage number 1 on orders", and `worker` such as "worker 2". */
  describe(point: string, worker: string): string;
  /** Whether it could really happen here. */
  isPossible(point: FaultPoint): boolean;
  /** False where the run could not differ from one without it, and so is not made. bench/gallery.js checks that. */
  mayMatter?(point: FaultPoint): boolean;
  /** What happens to a call, and whether also to the SDK's retries. */
  rule?: (adapter: KitAdapter) => FaultRule;
  hitsRetries?: true;
  /** What the worker's host does with a step. */
  action?: StepAction;
  /** What happens to the worker, and its line in the story. */
  onWorker?(worker: Worker, scheduler: Scheduler): void;
  note?(point: string): string;
  isOvertaken?: true;
  /** Whether it does nothing but change the order of things or replace the worker, which the run then shows. */
  showsInOrder?: true;
}

const isCall = ({ call }: FaultPoint): boolean => call !== undefined;
const isStep = ({ call }: FaultPoint): boolean => call === undefined;

function isLooseReceive({ queue, deliveries, adapter }: NonNullable<FaultPoint["call"]>): boolean {
  return (
    deliveries.length > 0 && queue.policy.ordering !== "group" && !adapter.whyNeverOutOfOrder?.(queue.name)
  );
}

export const EFFECTS: Record<Effect, EffectDefinition> = {
  "lost-reply": {
    describe: (point) => `${point} is carried out, but its reply is lost`,
    isPossible: isCall,
    rule: () => ({ dropResponse: true }),
  },
  "failed-call": {
    describe: (point) => `${point} fails, and so do all its retries`,
    isPossible: isCall,
    rule: ({ passingError: error }) => (error ? { error } : { reset: true }),
    hitsRetries: true,
  },
  duplicate: {
    describe: (point) => `${point} gets messages that are then delivered again`,
    isPossible: ({ call }) =>
      call !== undefined &&
      isLooseReceive(call) &&
      call.deliveries.some(({ message }) => call.context.sandbox.engine.duplicates.isFresh(message)),
    rule: () => ({ duplicate: true }),
  },
  reorder: {
    describe: (point) => `${point} gets messages out of order`,
    isPossible: ({ call }) => call !== undefined && isLooseReceive(call) && call.queue.counts().ready > 1,
    rule: () => ({ reorder: true }),
  },
  "partial-batch": {
    describe: (point) => `${point} is answered OK, but its last entry has failed`,
    isPossible: ({ call }) => call?.context.target.messageRefs?.isBatch === true,
    rule: () => ({ partial: true }),
  },
  crash: {
    describe: (point, worker) => `${worker} crashes just before ${point}`,
    isPossible: ({ worker }) => worker !== undefined,
    // One that has done nothing yet is the same as its next start.
    mayMatter: ({ worker }) => worker!.hasActed,
    onWorker: (worker) => worker.kill("crash"),
    note: (point) => `crashed before ${point}`,
  },
  shutdown: {
    describe: (point, worker) => `${worker} is told to shut down at ${point}`,
    isPossible: ({ worker }) => worker?.state === "running",
    onWorker: (worker) => worker.shutDown(),
    note: (point) => `was told to stop at ${point}`,
    showsInOrder: true,
  },
  stall: {
    describe: (point, worker) => `${worker} stalls just before ${point}, until its leases have ended`,
    isPossible: (point) => isStep(point) && point.worker!.leasedUntil !== undefined,
    onWorker: (worker, scheduler) => scheduler.stall(worker),
    // Its overdue heartbeat goes first.
    isOvertaken: true,
    note: (point) => `stalled before ${point}`,
  },
  overtake: {
    describe: (point, worker) => `${worker} is overtaken just before ${point}`,
    isPossible: isStep,
    mayMatter: ({ scheduler, worker }) => scheduler.canBeOvertaken(worker!),
    note: (point) => `was held up before ${point}`,
    isOvertaken: true,
    showsInOrder: true,
  },
  "failed-step": {
    describe: (point) => `${point} throws, and is not done`,
    isPossible: isStep,
    action: "fail",
  },
  "lost-result": {
    describe: (point) => `${point} is done, and then throws`,
    isPossible: isStep,
    action: "lose",
  },
};
