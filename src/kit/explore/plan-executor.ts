// Names each call and step of one run, and gives it the fault that the plan has for it.
import { Failure } from "../../sandbox/outcome";
import { readMessageRefs } from "../../sandbox/request-target";
import { realNow } from "../../util/real-time";
import type { MessageCall } from "../faults/injector";
import type { SdkCall } from "../faults/retries";
import type { FaultHit } from "../faults/rules";
import { Timeline } from "../history/timeline";
import type { Kit } from "../kit";
import type { EnabledProtocol } from "../scope";
import { poolOf } from "../workers/operations";
import type { WorkerStep, StepFault, StepOutcome } from "../workers/steps";
import type { Worker } from "../workers/worker";
import { EFFECTS, type FaultPoint } from "./effects";
import { keyOf, REPLY_SUFFIX } from "./plans";
import { type Effect, EFFECT_NAMES, type PlannedFault, type PointName } from "./types";

export interface SeenPoint extends PointName {
  worker: string | undefined;
  /** Which start of that worker it was. */
  start: string | undefined;
  /** What is worth trying here, and what happened. */
  effects: Effect[];
  fault: Effect | undefined;
}

/** Further deliveries of one message are no progress. */
const MAX_USEFUL_DELIVERIES = 10;

const NO_EFFECT = { rule: undefined, hitsRetries: undefined };

export class PlanExecutor {
  readonly points: SeenPoint[] = [];
  /** The plan's faults that have happened, and those still to come. */
  readonly done: PlannedFault[] = [];
  readonly missed: Set<PlannedFault>;
  progressAt = realNow();
  /** Whether a step was reported only after its work had begun, so that no fault could keep it from happening. */
  hasLateStep = false;
  hasRenewedAgain = false;
  private readonly counts = new Map<string, number>();
  /** What is to be done to the retries of each call so far. */
  private readonly forRetries = new WeakMap<SdkCall, FaultHit | undefined>();
  private readonly renewed = new Set<string>();

  constructor(
    plan: PlannedFault[],
    private readonly protocols: EnabledProtocol[],
  ) {
    this.missed = new Set(plan);
  }

  follow(kit: Kit): Timeline {
    const timeline = (kit.recorder.timeline = new Timeline(kit.sandbox));
    const pool = poolOf(kit);
    kit.chooseFault = (call) => this.atCall(kit, call, timeline);
    pool.onNote = ({ name }, text) => timeline.add(name, text);
    pool.steps.observer = {
      chooseFault: (step) => this.atStep(kit, step, timeline),
      noteStep: (step, fault) => noteStep(timeline, step, fault),
    };
    return timeline;
  }

  private atCall(kit: Kit, call: MessageCall, timeline: Timeline): FaultHit | undefined {
    const { context, sdkCall, deliveries } = call;
    if (this.forRetries.has(sdkCall)) return this.forRetries.get(sdkCall);
    if (this.isLaterRenewal(call)) return undefined;
    const { protocol, operation, queue } = context.target;
    const { adapter } = this.protocols.find((one) => one.protocol.name === protocol)!;
    const worker = context.worker as Worker | undefined;
    if (
      deliveries.some(({ message }) => message.dequeueCount < MAX_USEFUL_DELIVERIES) ||
      context.target.messageRefs?.attempt === "send"
    )
      this.progressAt = realNow();
    const effect = this.reach(
      { protocol, operation, queue },
      { call: { ...call, adapter }, worker, scheduler: poolOf(kit).scheduler },
    );
    const { rule, hitsRetries } = effect ? EFFECTS[effect] : NO_EFFECT;
    const hit = rule && { id: effect!, effect, rule: rule(adapter) };
    this.forRetries.set(sdkCall, hitsRetries && hit);
    if (effect && worker) applyToWorker(kit, effect, worker, timeline.describeCall(context), timeline);
    if (worker && poolOf(kit).calls.mayCrashAtReply) this.atReply(kit, call, effect === undefined, timeline);
    if (!worker?.isDead) return hit;
    context.isAbandoned = true;
    throw new Failure("injected", "");
  }

  /** It is counted even if its call has a fault, so that it has the same number as that call. */
  private atReply(kit: Kit, { context }: MessageCall, isFree: boolean, timeline: Timeline): void {
    const { protocol, operation, queue } = context.target;
    const { scheduler, calls } = poolOf(kit);
    const worker = context.worker as Worker;
    const name = { protocol, operation: operation + REPLY_SUFFIX, queue };
    if (!this.reach(name, { worker, scheduler }, isFree ? ["crash"] : [])) return;
    const point = `the reply to ${timeline.describeCall(context)}`;
    calls.atReply.set(context, () => applyToWorker(kit, "crash", worker, point, timeline));
  }

  private atStep(
    kit: Kit,
    { worker, name, detail, hasBegun, isRepeat }: WorkerStep,
    timeline: Timeline,
  ): StepFault | undefined {
    this.hasLateStep ||= hasBegun;
    if (isRepeat) return undefined;
    if (!this.counts.has(`step ${name}`)) this.progressAt = realNow();
    const effect = this.reach(
      { protocol: "", operation: "", queue: "", step: name },
      { worker, scheduler: poolOf(kit).scheduler },
    );
    if (!effect) return undefined;
    applyToWorker(kit, effect, worker, describeStep({ name, detail }), timeline);
    const { action, isOvertaken } = EFFECTS[effect];
    return { effect, action, isOvertaken };
  }

  /** How many a heartbeat makes depends on real time, so only a delivery's first is a point. */
  private isLaterRenewal({ context: { target }, queue }: MessageCall): boolean {
    if (target.messageRefs?.attempt !== "renew") return false;
    const ids = readMessageRefs(target)!.messages.map(
      ({ id = "" }) => `${id} ${queue.find(id)?.dequeueCount}`,
    );
    const key = [target.operation, ...ids].join();
    const isLater = this.renewed.has(key);
    this.renewed.add(key);
    this.hasRenewedAgain ||= isLater;
    return isLater;
  }

  /** Records the point, and returns the effect that the plan has for it. */
  private reach(
    kind: Omit<PointName, "call">,
    point: FaultPoint,
    candidates: readonly Effect[] = EFFECT_NAMES,
  ): Effect | undefined {
    const counter = kind.step === undefined ? keyOf({ ...kind, call: 0 }) : `step ${kind.step}`;
    const name = { ...kind, call: (this.counts.get(counter) ?? 0) + 1 };
    this.counts.set(counter, name.call);
    const effects = candidates.filter((effect) => EFFECTS[effect].isPossible(point));
    const fault = [...this.missed].find((one) => keyOf(one) === keyOf(name) && effects.includes(one.effect));
    const { name: worker, id: start } = point.worker ?? {};
    const worthTrying = effects.filter((effect) => EFFECTS[effect].mayMatter?.(point) ?? true);
    this.points.push({ ...name, worker, start, effects: worthTrying, fault: fault?.effect });
    if (!fault) return undefined;
    this.missed.delete(fault);
    this.done.push({ effect: fault.effect, ...name, ...(worker && { worker }) });
    return fault.effect;
  }
}

function applyToWorker(kit: Kit, effect: Effect, worker: Worker, point: string, timeline: Timeline): void {
  const definition = EFFECTS[effect];
  if (definition.note) timeline.add(worker.name, definition.note(point), effect);
  definition.onWorker?.(worker, poolOf(kit).scheduler);
}

function describeStep({ name, detail }: Pick<WorkerStep, "name" | "detail">): string {
  return `${name}(${detail})`;
}

function noteStep(
  timeline: Timeline,
  step: WorkerStep,
  fault: StepFault | undefined,
): (outcome: StepOutcome) => void {
  const { action, effect } = fault ?? {};
  const call = describeStep(step);
  const entry = timeline.add(step.worker.name, `began ${call}, which did not end`, action && effect);
  return ({ result, error }) => {
    if (action === "fail") entry.text = `${call} threw, and was not done`;
    else if (error !== undefined) entry.text = `${call} threw ${error}`;
    else if (action === "lose") entry.text = `${call} was done, and then threw`;
    else entry.text = result === undefined ? call : `${call} returned ${result}`;
  };
}
