// The test kit. Each folder here has one feature's state, operations and schemas. This is its state in one sandbox.
import type { Delivery } from "../engine/message";
import type { Queue } from "../engine/queue";
import type { Outcome } from "../sandbox/outcome";
import { hooksBySandbox, type RequestContext, type RequestHooks } from "../sandbox/request-context";
import type { Sandbox } from "../sandbox/sandbox";
import { andThen } from "../util/and-then";
import { KeyedMutex } from "../util/keyed-mutex";
import { SECOND } from "../util/units";
import { RequestGate } from "./clock/request-gate";
import { type FaultChooser, Injector } from "./faults/injector";
import { Retries } from "./faults/retries";
import { FaultRules } from "./faults/rules";
import { Recorder } from "./history/recorder";
import { ConsumerActivity } from "./workers/consumer-activity";
import type { WorkerPool } from "./workers/pool";

export class Kit implements RequestHooks {
  readonly faults: FaultRules;
  readonly retries = new Retries();
  readonly consumers: ConsumerActivity;
  readonly recorder: Recorder;
  readonly gate: RequestGate;
  /** By the names of queues. */
  readonly seeding = new KeyedMutex();
  /** Set by the explorer. */
  chooseFault: FaultChooser | undefined;
  workers: WorkerPool | undefined;
  /** Less than Jest's 5 seconds, so that a test fails with the queue's content and not with Jest's timeout. */
  defaultWaitMs = 4 * SECOND;

  constructor(readonly sandbox: Sandbox) {
    this.faults = new FaultRules(sandbox.engine.clock);
    this.consumers = new ConsumerActivity(sandbox);
    this.recorder = new Recorder(sandbox, this.consumers);
    this.gate = new RequestGate(sandbox.interruption);
    sandbox.wasReset.listen(() => this.faults.clear());
    hooksBySandbox.set(sandbox, this);
  }

  static of(sandbox: Sandbox): Kit {
    return hooksBySandbox.get(sandbox) as Kit;
  }

  get mayInterfere(): boolean {
    return !this.faults.isEmpty || this.chooseFault !== undefined || this.workers !== undefined;
  }

  beforeCall(context: RequestContext): Promise<void> | void {
    const scheduled = andThen(this.gate.opened, () => this.workers?.calls.beforeCall(context));
    return andThen(scheduled, () => {
      context.isAdmitted = true;
      this.sandbox.requests++;
      this.consumers.underWay++;
      return this.mayInterfere ? this.injectorOf(context).beforeCall() : undefined;
    });
  }

  onRead(context: RequestContext, queue: Queue, deliveries: Delivery[]): void {
    this.consumers.noteRead(queue, deliveries.length);
    // A long poll may have begun before the first rule was added.
    if (deliveries.length > 0 && this.mayInterfere) this.injectorOf(context).onDelivery(queue, deliveries);
  }

  beforeReply(context: RequestContext, answered: Outcome): Outcome | Promise<Outcome> {
    const injector = context.faults as Injector | undefined;
    if (!injector && context.isAuthorized)
      context.cause.sdkCall = this.retries.judgeAnswered(context, answered);
    return andThen(injector?.beforeReply(answered) ?? answered, (outcome) => {
      if (context.isAdmitted) this.consumers.underWay--;
      if (!context.isAbandoned) this.recorder.record(context, outcome, injector?.hit);
      return this.workers?.calls.beforeReply(context, outcome) ?? outcome;
    });
  }

  private injectorOf(context: RequestContext): Injector {
    return (context.faults ??= new Injector(this, context)) as Injector;
  }
}
