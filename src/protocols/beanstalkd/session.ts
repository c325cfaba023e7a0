import { MemoryReservation, processBudget } from "../../engine/budget";
import type { Message } from "../../engine/message";
import { take } from "../../engine/sorted";
import { UNITS_PER_SLICE } from "../../util/slices";
import type { Books, TubeBook } from "./books";
import { BeanstalkdError } from "./errors";
import { DEFAULT_TUBE, type Tube, tubesOf } from "./model";
import { Roster } from "./roster";

const MAX_WATCHED = 1000;
const WATCH_BYTES = 100;
/** Reservations that have run out are remembered, for traces, until there are this many. */
const MAX_STALE_RESERVATIONS = 1000;

export interface Held {
  tube: Tube;
  job: Readonly<Message>;
}

/** What one connection uses, watches and has reserved. */
export class Session {
  used: TubeBook;
  readonly watched = new Roster<TubeBook>();
  /** By id, oldest first. One holds only while its job is leased under its token. */
  readonly reservations = new Map<string, { tubeName: string; token: number }>();
  private readonly roles = new Set<"producers" | "workers">();
  private readonly memory = new MemoryReservation(processBudget.inFlight);
  private taken: { series: object; id: string } | undefined;
  private pruneAtSize = MAX_STALE_RESERVATIONS;

  constructor(readonly books: Books) {
    this.used = books.tubes.get(DEFAULT_TUBE)!;
    this.used.using++;
    this.watched.add(this.used).watching++;
    books.current.connections++;
    books.totals.connections++;
  }

  use(name: string): void {
    const previous = this.used;
    this.used = this.books.open(name);
    this.used.using++;
    previous.using--;
    this.books.dropIfUnused(previous);
  }

  watch(name: string): void {
    if (this.watched.has(name)) return;
    if (this.watched.size >= MAX_WATCHED)
      throw new BeanstalkdError("OUT_OF_MEMORY", `A connection may watch ${MAX_WATCHED} tubes.`);
    this.watched.add(this.books.open(name)).watching++;
    this.memory.add(WATCH_BYTES);
  }

  ignore(name: string): void {
    const book = this.watched.get(name);
    if (!book) return;
    this.watched.remove(name);
    this.memory.add(-WATCH_BYTES);
    book.watching--;
    this.books.dropIfUnused(book);
  }

  /** At a put's line, before its body has come. */
  takeId(): void {
    const series = tubesOf(this.books.engine);
    this.taken = { series, id: series.nextId() };
  }

  /** After a failed write the series is read back from the store, and may give the id that was taken to another. */
  idForPut(): string {
    if (this.taken?.series !== tubesOf(this.books.engine)) this.takeId();
    return this.taken!.id;
  }

  become(role: "producers" | "workers"): void {
    if (!this.roles.has(role)) this.books.current[role]++;
    this.roles.add(role);
  }

  /** In whichever tube and state. */
  findJob(id: string): Held | undefined {
    return this.books.findJob(id, this.reservations.get(id)?.tubeName ?? this.used.name);
  }

  holds({ id, state, token }: Message): boolean {
    return state === "leased" && this.reservations.get(id)?.token === token;
  }

  noteReserved(tube: Tube, { id, token }: Message): void {
    this.reservations.delete(id);
    this.reservations.set(id, { tubeName: tube.name, token });
    if (this.reservations.size < this.pruneAtSize) return;
    const live = new Set(this.held().map(({ job }) => job.id));
    for (const other of this.reservations.keys()) if (!live.has(other)) this.reservations.delete(other);
    this.pruneAtSize = 2 * live.size + MAX_STALE_RESERVATIONS;
  }

  held(): Held[] {
    return [...this.reservations.keys()].flatMap((id) => this.heldAs(id) ?? []);
  }

  /** At the end. Its jobs become ready, and are offered one at a time. Returns whether that was all of them. */
  releaseSome(): boolean {
    if (this.books.engine.failure) return true;
    for (const id of take(this.reservations.keys(), UNITS_PER_SLICE)) {
      const held = this.heldAs(id);
      this.reservations.delete(id);
      held?.tube.lease(held.job, 0);
      held?.tube.waiters.serve();
    }
    return this.reservations.size === 0;
  }

  close(): void {
    const { books } = this;
    while (this.watched.size > 0) this.ignore(this.watched.items[0]!.name);
    this.used.using--;
    books.dropIfUnused(this.used);
    for (const role of this.roles) books.current[role]--;
    books.current.connections--;
    this.memory.release();
  }

  private heldAs(id: string): Held | undefined {
    const tube = tubesOf(this.books.engine).get(this.reservations.get(id)!.tubeName);
    const job = tube?.find(id);
    return tube && job && this.holds(job) ? { tube, job } : undefined;
  }
}
