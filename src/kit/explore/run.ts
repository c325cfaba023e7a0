// One run of a scenario, on a server of its own, under one plan.
import type { EnabledProtocol } from "../scope";
import { traceOf } from "../history/trace";
import type { EmulatorOptions } from "../../options";
import type { RecordedEvent } from "../history/history";
import { historiesOf } from "../history/by-message";
import type { Sandbox } from "../../sandbox/sandbox";
import type { MessageCall } from "../faults/injector";
import type { SdkCall } from "../faults/retries";
import type { FaultHit } from "../faults/rules";
import { Kit } from "../kit";
import { type Effect, EFFECT_NAMES, EFFECTS } from "./effects";
import { type Server, startServer } from "../../server";
import type { Trace } from "../history/schemas";
import { deferred } from "../../util/deferred";
import { clearTimeout, setTimeout } from "../../util/real-time";
import { keyOf } from "./plans";
import { ClockSkipper } from "../workers/clock-skipper";
import type { CallName, PlannedFault } from "./types";

/** `signal` aborts when the run is over, however it ended. */
export type Scenario = (server: Server, signal: AbortSignal) => unknown;

export interface RunSettings {
  options: EmulatorOptions;
  timeoutMs: number;
  calmMs: number;
}

export interface Call extends CallName {
  /** What its kind of queue could really do to it. */
  effects: Effect[];
  /** Whether a fault of the plan struck it. */
  isStruck: boolean;
}

export interface Run {
  plan: PlannedFault[];
  ending: "passed" | "failed" | "hung";
  error: unknown;
  calls: Call[];
  /** The faults whose calls never came. */
  missed: PlannedFault[];
  sent: number;
  /** Attempts that came to nothing, such as a delete with a stale receipt. */
  refused: number;
  skips: number;
  longestPauseMs: number;
  traces(): Promise<Trace[]>;
}

export async function runOnce(scenario: Scenario, plan: PlannedFault[], settings: RunSettings): Promise<Run> {
  const server = await startServer(settings.options);
  const over = new AbortController();
  const { enabled, sandboxes } = await server.loadControl();
  const director = new Director(plan, enabled, settings.calmMs);
  director.follow(server.main);
  sandboxes.onCreated = (sandbox) => director.follow(sandbox);

  const timeUp = deferred<"hung">();
  const timer = setTimeout(() => timeUp.resolve("hung"), settings.timeoutMs);
  let error: unknown;
  const playing = (async (): Promise<Run["ending"]> => {
    try {
      await scenario(server, over.signal);
      return "passed";
    } catch (thrown) {
      error = thrown;
      return "failed";
    }
  })();
  const ending = await Promise.race([playing, timeUp.promise]);
  clearTimeout(timer);
  const result = { plan, ending, error };
  over.abort();
  await server.stop();
  return { ...result, ...(await director.finish()) };
}

/** Counts the calls of all a server's realms, since a scenario may use sandboxes, and strikes those of the plan. */
class Director {
  private readonly calls: Call[] = [];
  private readonly counts = new Map<string, number>();
  /** What is to be done to the retries of each call so far. */
  private readonly forRetries = new WeakMap<SdkCall, FaultHit | undefined>();
  private readonly missed: Set<PlannedFault>;
  private readonly followed = new Map<Sandbox, { skipper: ClockSkipper; history: RecordedEvent[][] }>();

  constructor(
    plan: PlannedFault[],
    private readonly enabled: EnabledProtocol[],
    private readonly calmMs: number,
  ) {
    this.missed = new Set(plan);
  }

  follow(sandbox: Sandbox): void {
    const kit = Kit.of(sandbox);
    const record = { skipper: new ClockSkipper(kit, this.calmMs), history: [] as RecordedEvent[][] };
    this.followed.set(sandbox, record);
    kit.chooseFault = (call) => this.chooseFault(call);
    sandbox.closing.listen(() => (record.history = kit.recorder.history.snapshot()));
  }

  private chooseFault(call: MessageCall): FaultHit | undefined {
    if (this.forRetries.has(call.sdkCall)) return this.forRetries.get(call.sdkCall);
    const { protocol, operation, queue } = call.context.target;
    const kind = keyOf({ protocol, operation, queue, call: 0 });
    const name = { protocol, operation, queue, call: (this.counts.get(kind) ?? 0) + 1 };
    this.counts.set(kind, name.call);

    const { adapter } = this.enabled.find((one) => one.protocol.name === protocol)!;
    const effects = EFFECT_NAMES.filter((effect) => EFFECTS[effect].isPossible?.(call, adapter) ?? true);
    const fault = [...this.missed].find((one) => keyOf(one) === keyOf(name) && effects.includes(one.effect));
    this.calls.push({ ...name, effects, isStruck: Boolean(fault) });
    const hit = fault && { id: fault.effect, rule: EFFECTS[fault.effect].rule(adapter) };
    this.forRetries.set(call.sdkCall, fault && EFFECTS[fault.effect].lasts && hit);
    if (fault) this.missed.delete(fault);
    return hit;
  }

  async finish(): Promise<Omit<Run, "plan" | "ending" | "error">> {
    const skippers = [...this.followed.values()].map(({ skipper }) => skipper);
    await Promise.all(skippers.map((skipper) => skipper.stop()));
    const tracesIn = async ([sandbox, { history }]: [Sandbox, { history: RecordedEvent[][] }]): Promise<
      Trace[]
    > => (await historiesOf(history)).map((life) => traceOf(life, sandbox.engine.clock));
    const countOf = (type: "sent" | "refused"): number =>
      [...this.followed.keys()].reduce(
        (total, sandbox) => total + (Kit.of(sandbox).recorder.history.counts[type] ?? 0),
        0,
      );
    return {
      calls: this.calls,
      missed: [...this.missed],
      sent: countOf("sent"),
      refused: countOf("refused"),
      skips: skippers.reduce((total, { skips }) => total + skips, 0),
      longestPauseMs: Math.max(...skippers.map(({ longestPauseMs }) => longestPauseMs)),
      traces: async () => (await Promise.all([...this.followed].map(tracesIn))).flat(),
    };
  }
}
