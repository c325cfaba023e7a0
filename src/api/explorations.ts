// A search as a resource of the API, for a client in any language. Each run is a sandbox, whose scenario the client plays.
import type { RunEnvironment } from "../kit/explore/run";
import type { ExplorationOptions, RunOutcome } from "../kit/explore/schemas";
import { FaultSearch } from "../kit/explore/search";
import { ExploreError } from "../kit/explore/types";
import type { Scope } from "../kit/scope";
import type { Sandboxes } from "../sandbox/sandboxes";
import { ControlError } from "../util/control-error";
import { type Deferred, deferred } from "../util/deferred";
import { shorten } from "../util/log";
import { randomBytes } from "../util/random";
import { clearTimeout, setTimeout } from "../util/real-time";
import { Signal } from "../util/signal";
import { KIB, MINUTE } from "../util/units";
import type { NextRun } from "./schemas";
import { createSandbox } from "./server-info";

const MAX_EXPLORATIONS = 64;
/** Leaves room in a sandbox's name for the run's. */
const MAX_NAME_LENGTH = 150;
const MAX_ERROR_LENGTH = 16 * KIB;
/** For a client that has neither asked for a run nor kept a watch open. */
const FORGOTTEN_AFTER_MS = 3 * MINUTE;

const byServer = new WeakMap<Sandboxes, Map<string, RemoteSearch>>();

/** The scenario's error, as its client told it. */
class ScenarioError extends Error {
  constructor(
    message: string,
    readonly code: string | undefined,
    readonly run: number,
  ) {
    super(shorten(message, MAX_ERROR_LENGTH));
  }
}

class RemoteSearch {
  /** The number of the last run that the server ended while its scenario was still running. */
  lastCutShort = 0;
  readonly changed = new Signal();
  isDeleted = false;
  watchers = 0;
  private runs = 0;
  private outcome: Deferred<void> | undefined;
  /** Resolved by the client's request for the next run, with the way to answer that. */
  private asked = deferred<{ scope: Scope; answer: Deferred<NextRun> }>();
  private isAsked = false;
  private expiry: NodeJS.Timeout | undefined;
  private readonly stopListening: () => void;

  constructor(
    { client = "javascript", name = "explore", ...options }: ExplorationOptions,
    sandboxes: Sandboxes,
    private readonly onDeleted: () => void,
  ) {
    const search = new FaultSearch(
      (run) => this.openEnvironment(`${shorten(name, MAX_NAME_LENGTH)}: ${run}`),
      options,
      client,
    );
    this.stopListening = sandboxes.main.closing.listen(() => this.delete());
    this.keepAlive();
    void this.conclude(search);
  }

  next(scope: Scope, { error, errorCode }: RunOutcome): Promise<NextRun> {
    if (this.isAsked)
      throw new ControlError("Conflict", "This exploration's next run has been asked for already.");
    const answer = deferred<NextRun>();
    this.isAsked = true;
    this.keepAlive();
    if (error === undefined) this.outcome?.resolve();
    else this.outcome?.reject(new ScenarioError(error, errorCode, this.runs));
    this.outcome = undefined;
    this.asked.resolve({ scope, answer });
    const stopListening = this.changed.listen(() => this.isDeleted && answer.reject(deleted()));
    return answer.promise.finally(stopListening);
  }

  keepAlive(): void {
    clearTimeout(this.expiry);
    this.expiry = setTimeout(
      () => (this.watchers > 0 ? this.keepAlive() : this.delete()),
      FORGOTTEN_AFTER_MS,
    ).unref();
  }

  delete(): void {
    if (this.isDeleted) return;
    this.isDeleted = true;
    clearTimeout(this.expiry);
    this.stopListening();
    this.onDeleted();
    this.asked.promise.catch(() => {});
    this.asked.reject(deleted());
    this.outcome?.reject(deleted());
    this.changed.raise();
  }

  private async conclude(search: FaultSearch): Promise<void> {
    const ending = search.result().then(
      (result): NextRun => ({ result }),
      (error: unknown): NextRun => {
        if (!(error instanceof ExploreError)) throw error;
        const { kind, message, faults, replay, runs, cause } = error;
        return {
          failure: {
            kind,
            message,
            faults,
            replay,
            runs,
            run: cause instanceof ScenarioError ? cause.run : undefined,
          },
        };
      },
    );
    await ending.catch(() => {});
    const request = await this.asked.promise.catch(() => undefined);
    await ending.then(request?.answer.resolve, request?.answer.reject ?? (() => {}));
    this.delete();
  }

  private async openEnvironment(name: string): Promise<RunEnvironment> {
    const { scope, answer } = await this.asked.promise;
    if (this.isDeleted) throw deleted();
    const info = await createSandbox(scope, { name });
    return {
      sandbox: scope.sandboxes.find(info.id),
      protocols: scope.enabled,
      runScenario: () => {
        if (this.isDeleted) return Promise.reject(deleted());
        this.asked = deferred();
        this.isAsked = false;
        answer.resolve({ run: { number: ++this.runs, sandbox: info } });
        return (this.outcome = deferred()).promise;
      },
      close: () => {
        if (this.outcome) this.lastCutShort = this.runs;
        this.outcome = undefined;
        this.changed.raise();
        return scope.sandboxes.deleteSandbox(info.id);
      },
    };
  }
}

function deleted(): ControlError {
  return new ControlError("NotFound", "The exploration has been deleted.");
}

function searchesOf({ sandboxes }: Scope): Map<string, RemoteSearch> {
  if (!byServer.has(sandboxes)) byServer.set(sandboxes, new Map());
  return byServer.get(sandboxes)!;
}

function find(scope: Scope, id: string): RemoteSearch {
  const search = searchesOf(scope).get(id);
  if (!search) throw new ControlError("NotFound", `There is no exploration ${id}.`);
  return search;
}

export function listExplorations(scope: Scope): string[] {
  return [...searchesOf(scope).keys()];
}

export function startExploration(scope: Scope, options: ExplorationOptions): { id: string } {
  const searches = searchesOf(scope);
  if (searches.size >= MAX_EXPLORATIONS)
    throw new ControlError("Conflict", `A server may have ${MAX_EXPLORATIONS} explorations at a time.`);
  const id = randomBytes(8).toString("hex");
  searches.set(id, new RemoteSearch(options, scope.sandboxes, () => searches.delete(id)));
  return { id };
}

export function nextRun(scope: Scope, outcome: RunOutcome): Promise<NextRun> {
  return find(scope, outcome.id).next(scope, outcome);
}

export function deleteExploration(scope: Scope, { id }: { id: string }): void {
  find(scope, id).delete();
}

/** Without a `run` in the answer, the exploration is over. A client that hangs up has died, and its exploration goes. */
export async function watchExploration(
  scope: Scope,
  { id, after = 0 }: { id: string; after?: number },
): Promise<{ run?: number }> {
  const search = find(scope, id);
  const { promise, resolve } = deferred();
  const check = (): void => void ((search.isDeleted || search.lastCutShort > after) && resolve());
  const undos = [search.changed.listen(check), scope.context.connection.onGone(() => search.delete())];
  search.watchers++;
  if (scope.context.connection.isGone) search.delete();
  check();
  await promise;
  search.watchers--;
  for (const undo of undos) undo();
  return { run: search.isDeleted ? undefined : search.lastCutShort };
}
