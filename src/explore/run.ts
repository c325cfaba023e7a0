// One run of a scenario, on a server of its own, under one plan.
import type { Served } from "../control/operations/scope";
import { traceOf } from "../control/operations/trace";
import type { EmulatorOptions } from "../options";
import type { Entry } from "../realm/history";
import { livesOf } from "../realm/lives";
import type { Observer, Realm } from "../realm/realm";
import type { MessageCall } from "../realm/subject";
import { type Server, startServer } from "../server";
import type { Trace } from "../shapes/traces";
import { deferred } from "../support/deferred";
import { clearTimeout, setTimeout } from "../support/real-time";
import { keyOf, ruleFor } from "./plans";
import { Skipper } from "./skipper";
import { type CallName, type Effect, EFFECTS, type PlannedFault } from "./types";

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
  const director = new Director(plan, (await server.loadControl()).served, settings.calmMs);
  server.main.observer = director;
  director.follow(server.main);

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
class Director implements Observer {
  private readonly calls: Call[] = [];
  private readonly counts = new Map<string, number>();
  private readonly callIds = new Set<string>();
  private readonly missed: Set<PlannedFault>;
  private readonly followed = new Map<Realm, { skipper: Skipper; history: Entry[][] }>();

  constructor(
    plan: PlannedFault[],
    private readonly served: Served[],
    private readonly calmMs: number,
  ) {
    this.missed = new Set(plan);
  }

  follow(realm: Realm): void {
    const record = { skipper: new Skipper(realm, this.calmMs), history: [] as Entry[][] };
    this.followed.set(realm, record);
    realm.closing.listen(() => (record.history = realm.history.snapshot()));
  }

  meet(realm: Realm, { subject, isOpenTo }: MessageCall): boolean {
    const { protocol, operation, queue, callId } = subject;
    if (callId !== "" && this.callIds.has(callId)) return false;
    this.callIds.add(callId);
    const kind = keyOf({ protocol, operation, queue, call: 0 });
    const name = { protocol, operation, queue, call: (this.counts.get(kind) ?? 0) + 1 };
    this.counts.set(kind, name.call);

    const { dialect } = this.served.find((one) => one.protocol.name === protocol)!;
    const isLoose = !dialect.whyNeverOutOfOrder?.(queue);
    const isPossible: Record<Effect, boolean> = {
      "lost-reply": true,
      "failed-call": true,
      duplicate: isLoose && isOpenTo.duplicate,
      reorder: isLoose && isOpenTo.reorder,
      "partial-batch": isOpenTo.partial,
    };
    const fault = [...this.missed].find((one) => keyOf(one) === keyOf(name) && isPossible[one.effect]);
    this.calls.push({
      ...name,
      effects: EFFECTS.filter((effect) => isPossible[effect]),
      isStruck: Boolean(fault),
    });
    if (!fault) return false;
    this.missed.delete(fault);
    realm.faults.add(ruleFor(fault, dialect.passingError), { protocols: [protocol], causesRetry: true });
    return true;
  }

  async finish(): Promise<Omit<Run, "plan" | "ending" | "error">> {
    const skippers = [...this.followed.values()].map(({ skipper }) => skipper);
    await Promise.all(skippers.map((skipper) => skipper.stop()));
    const tracesIn = async ([realm, { history }]: [Realm, { history: Entry[][] }]): Promise<Trace[]> =>
      (await livesOf(history)).map((life) => traceOf(life, realm.engine.clock));
    const countOf = (type: "sent" | "refused"): number =>
      [...this.followed.keys()].reduce((total, { history }) => total + (history.counts[type] ?? 0), 0);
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
