// A worker's effects other than queue calls, such as a write to its database. Its host reports each as a step.
import type { RequestContext } from "../../sandbox/request-context";
import { ControlError } from "../../util/control-error";
import { realNow } from "../../util/real-time";
import type { StepAction, StepPermit } from "./schemas";
import type { WorkerCalls } from "./calls";
import type { Worker } from "./worker";

export interface WorkerStep {
  worker: Worker;
  name: string;
  /** Its arguments, as a person would read them. */
  detail: string;
  /** Whether its work began before its host could ask. */
  hasBegun: boolean;
  /** Whether it only repeats what this worker has just done, as a poll of a database does. */
  isRepeat: boolean;
}

/** What the explorer does to a step. */
export interface StepFault {
  effect: string;
  action?: StepAction;
  isOvertaken?: boolean;
}

export interface StepOutcome {
  result?: string;
  error?: string;
}

export interface StepObserver {
  chooseFault(step: WorkerStep): StepFault | undefined;
  /** Returns what hears how it ends. */
  noteStep(step: WorkerStep, fault: StepFault | undefined): (outcome: StepOutcome) => void;
}

export class WorkerSteps {
  observer: StepObserver | undefined;
  private readonly running = new Map<
    string,
    { step: WorkerStep; key: string; onEnd?: (outcome: StepOutcome) => void }
  >();
  private lastId = 0;

  constructor(
    private readonly calls: WorkerCalls,
    private readonly onError: (step: WorkerStep, error: string) => void,
  ) {}

  async begin(given: Omit<WorkerStep, "isRepeat">, context: RequestContext): Promise<StepPermit> {
    const { calls, observer } = this;
    const { worker, name, detail } = given;
    const id = String(++this.lastId);
    const key = `${name}(${detail})`;
    if (!(await calls.pass({ worker, key, isStep: true }, context))) return { step: id, action: "halt" };

    const step = { ...given, isRepeat: worker.repeats.has(key) && worker.messages.size === 0 };
    const fault = observer?.chooseFault(step);
    if (fault && !fault.action) {
      if (worker.state === "stopping") await worker.informed.promise;
      const { isOvertaken } = fault;
      if (!(await calls.pass({ worker, key: `${key} again`, isStep: true, isOvertaken }, context, true)))
        return { step: id, action: "halt" };
    }
    // It may try again after its next empty poll.
    if (fault?.action) worker.repeats.clear();
    this.running.set(id, { step, key, onEnd: observer?.noteStep(step, fault) });
    worker.hasActed = true;
    worker.stepBeganAt = realNow();
    if (worker.runningSteps++ === 0) worker.inStepsSince = worker.stepBeganAt;
    calls.noteDone(worker, name);
    if (!fault?.action) return { step: id, action: "run" };
    return {
      step: id,
      action: fault.action,
      message: `Queuestone made the step ${name} throw (${fault.effect}).`,
    };
  }

  end(id: string, outcome: StepOutcome): void {
    const running = this.running.get(id);
    if (!running) throw new ControlError("NotFound", `No step ${id} is running.`);
    const { step, key, onEnd } = running;
    this.running.delete(id);
    step.worker.runningSteps--;
    onEnd?.(outcome);
    if (outcome.error !== undefined) this.onError(step, outcome.error);
    this.calls.noteDone(step.worker, step.name, outcome.error === undefined ? key : undefined);
  }
}
