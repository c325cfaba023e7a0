// What one sandbox's server knows besides its jobs: who uses each tube, and the running totals. None of it is stored.
import type { Engine, EngineEvent } from "../../engine/engine";
import type { Message } from "../../engine/message";
import { randomBytes } from "../../util/random";
import { BeanstalkdError } from "./errors";
import { DEFAULT_TUBE, stateWithOneMore, type Tube, TUBE_POLICY, tubesOf } from "./model";
import type { CommandName } from "./parser";
import { NamedList } from "./named-list";

const MAX_TUBES = 10_000;

export class TubeUsage {
  using = 0;
  watching = 0;
  waiting = 0;
  totalJobs = 0;
  deletes = 0;
  pauses = 0;

  constructor(readonly name: string) {}
}

export class TubeRegistry {
  readonly id = randomBytes(8).toString("hex");
  readonly tubes = new NamedList<TubeUsage>();
  readonly commands: Partial<Record<CommandName, number>> = {};
  readonly totals = { jobs: 0, timeouts: 0, connections: 0 };
  readonly current = { connections: 0, producers: 0, workers: 0, waiting: 0 };
  private readonly namespaceId: string;

  constructor(readonly engine: Engine) {
    this.namespaceId = tubesOf(engine).id;
    this.usageOf(DEFAULT_TUBE);
    for (const { name } of [...tubesOf(engine).list()]) this.dropIfUnused(this.usageOf(name));
    engine.events.listenAtOnce((event) => this.isOurs(event) && this.note(event));
    // Later, since the test kit may be in the middle of a step that still needs the tube.
    engine.events.listen(
      (event) => this.isOurs(event) && !event.cause?.client && this.dropUnusedAfter(event),
    );
  }

  /** Makes the tube if it is missing. The caller must then count itself as a user or a watcher. */
  open(name: string): TubeUsage {
    if (!this.tubes.has(name) && this.tubes.size >= MAX_TUBES)
      throw new BeanstalkdError("OUT_OF_MEMORY", `There are ${MAX_TUBES} tubes.`);
    this.tubeNamed(name);
    return this.usageOf(name);
  }

  /** The test kit may have deleted a tube that is in use, which is then made again. */
  tubeNamed(name: string): Tube {
    const tubes = tubesOf(this.engine);
    return tubes.get(name) ?? tubes.create(name, {}, TUBE_POLICY);
  }

  /** `likelyIn` is looked in first. An index of all jobs would cost more than a look in each tube. */
  findJob(id: string, likelyIn: string): { tube: Tube; job: Readonly<Message> } | undefined {
    const tubes = tubesOf(this.engine);
    const findIn = (tube: Tube | undefined): ReturnType<TubeRegistry["findJob"]> => {
      const job = tube?.find(id);
      return job && { tube: tube!, job };
    };
    let found = findIn(tubes.get(likelyIn));
    if (!found) for (const tube of tubes.list()) if ((found = findIn(tube))) break;
    return found;
  }

  /** A tube lasts while it has a job, a user or a watcher, or the test kit has more jobs for it. */
  dropIfUnused(usage: TubeUsage | undefined): void {
    if (!usage || usage.using + usage.watching > 0 || usage.name === DEFAULT_TUBE || this.engine.failure)
      return;
    const tubes = tubesOf(this.engine);
    const tube = tubes.get(usage.name);
    if (tube && (tube.attributes.isKept || tube.contents.index.size > 0 || tube.contents.hasMemos)) return;
    this.tubes.remove(usage.name);
    if (tube) tubes.delete(tube);
  }

  private usageOf(name: string): TubeUsage {
    return this.tubes.get(name) ?? this.tubes.add(new TubeUsage(name));
  }

  private isOurs({ queue }: EngineEvent): boolean {
    return queue.record.namespace === this.namespaceId;
  }

  private note(event: EngineEvent): void {
    const { type, queue } = event;
    if (type === "queue-created") this.usageOf(queue.name);
    if (type === "sent" || type === "moved") this.usageOf(queue.name).totalJobs++;
    if (type === "sent") this.totals.jobs++;
    if (type === "lapsed") this.totals.timeouts++;
    if (type !== "lapsed" && type !== "kicked") return;
    const job = queue.contents.index.get(event.message.id)!;
    queue.saveProtocolState(job, stateWithOneMore(job, type === "lapsed" ? "timeouts" : "kicks"));
  }

  private dropUnusedAfter(event: EngineEvent): void {
    const { name } = ("from" in event && event.from) || event.queue;
    this.dropIfUnused(this.tubes.get(name));
  }
}
