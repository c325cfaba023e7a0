import { MemoryReservation, processBudget } from "../../engine/budget";
import type { Message } from "../../engine/message";
import { take } from "../../engine/sorted";
import { UNITS_PER_SLICE } from "../../util/slices";
import type { TubeRegistry, TubeUsage } from "./tube-registry";
import { BeanstalkdError } from "./errors";
import { DEFAULT_TUBE, type Tube, tubesOf } from "./model";
import { NamedList } from "./named-list";

const MAX_WATCHED = 1000;
const WATCH_BYTES = 100;
/** Reservations that have run out are remembered, for traces, until there are this many. */
const MAX_STALE_RESERVATIONS = 1000;

export interface JobInTube {
  tube: Tube;
  job: Readonly<Message>;
}

/** What one connection uses, watches and has reserved. */
export class Session {
  used: TubeUsage;
  readonly watched = new NamedList<TubeUsage>();
  /** By id, oldest first. One is valid only while its job is leased under its token. */
  readonly reservations = new Map<string, { tubeName: string; token: number }>();
  private readonly roles = new Set<"producers" | "workers">();
  private readonly memory = new MemoryReservation(processBudget.inFlight);
  private taken: { tubes: object; id: string } | undefined;
  private pruneAtSize = MAX_STALE_RESERVATIONS;

  constructor(readonly registry: TubeRegistry) {
    this.used = registry.tubes.get(DEFAULT_TUBE)!;
    this.used.using++;
    this.watched.add(this.used).watching++;
    registry.current.connections++;
    registry.totals.connections++;
  }

  use(name: string): void {
    const previous = this.used;
    this.used = this.registry.open(name);
    this.used.using++;
    previous.using--;
    this.registry.dropIfUnused(previous);
  }

  watch(name: string): void {
    if (this.watched.has(name)) return;
    if (this.watched.size >= MAX_WATCHED)
      throw new BeanstalkdError("OUT_OF_MEMORY", `A connection may watch ${MAX_WATCHED} tubes.`);
    this.watched.add(this.registry.open(name)).watching++;
    this.memory.add(WATCH_BYTES);
  }

  ignore(name: string): void {
    const usage = this.watched.get(name);
    if (!usage) return;
    this.watched.remove(name);
    this.memory.add(-WATCH_BYTES);
    usage.watching--;
    this.registry.dropIfUnused(usage);
  }

  /** A job gets its id when the put's line arrives, before its body. */
  takeId(): void {
    const tubes = tubesOf(this.registry.engine);
    this.taken = { tubes, id: tubes.nextId() };
  }

  /** After a failed write the tubes are reloaded from the store, and may give the same id to another job. */
  idForPut(): string {
    if (this.taken?.tubes !== tubesOf(this.registry.engine)) this.takeId();
    return this.taken!.id;
  }

  addRole(role: "producers" | "workers"): void {
    if (!this.roles.has(role)) this.registry.current[role]++;
    this.roles.add(role);
  }

  /** In whichever tube and state. */
  findJob(id: string): JobInTube | undefined {
    return this.registry.findJob(id, this.reservations.get(id)?.tubeName ?? this.used.name);
  }

  hasReserved({ id, state, token }: Message): boolean {
    return state === "leased" && this.reservations.get(id)?.token === token;
  }

  noteReserved(tube: Tube, { id, token }: Message): void {
    this.reservations.delete(id);
    this.reservations.set(id, { tubeName: tube.name, token });
    if (this.reservations.size < this.pruneAtSize) return;
    const live = new Set(this.reservedJobs().map(({ job }) => job.id));
    for (const other of this.reservations.keys()) if (!live.has(other)) this.reservations.delete(other);
    this.pruneAtSize = 2 * live.size + MAX_STALE_RESERVATIONS;
  }

  reservedJobs(): JobInTube[] {
    return [...this.reservations.keys()].flatMap((id) => this.reservedJob(id) ?? []);
  }

  /** For a disconnect. Its jobs become ready, and are offered one at a time. Returns whether that was all of them. */
  releaseSome(): boolean {
    if (this.registry.engine.failure) return true;
    for (const id of take(this.reservations.keys(), UNITS_PER_SLICE)) {
      const reserved = this.reservedJob(id);
      this.reservations.delete(id);
      reserved?.tube.lease(reserved.job, 0);
      reserved?.tube.waiters.serve();
    }
    return this.reservations.size === 0;
  }

  close(): void {
    const { registry } = this;
    while (this.watched.size > 0) this.ignore(this.watched.items[0]!.name);
    this.used.using--;
    registry.dropIfUnused(this.used);
    for (const role of this.roles) registry.current[role]--;
    registry.current.connections--;
    this.memory.release();
  }

  private reservedJob(id: string): JobInTube | undefined {
    const tube = tubesOf(this.registry.engine).get(this.reservations.get(id)!.tubeName);
    const job = tube?.find(id);
    return tube && job && this.hasReserved(job) ? { tube, job } : undefined;
  }
}
