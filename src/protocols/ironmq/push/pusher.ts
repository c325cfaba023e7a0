import type { Alarm } from "../../../engine/clock";
import type { EngineEvent } from "../../../engine/engine";
import type { Queue } from "../../../engine/queue";
import type { Sandbox } from "../../../sandbox/sandbox";
import { realNow, setTimeout } from "../../../util/real-time";
import { PUSH } from "../limits";
import { type IronQueue, isIronQueue } from "../model";
import { forgetProgress } from "./progress";
import { type Outlet, Round } from "./round";

/** What one push queue has going on. */
interface Lane {
  queue: IronQueue;
  rounds: Set<Round>;
  /** How many of its places are left empty for a while. */
  resting: number;
  alarm: Alarm | undefined;
}

/** Failing is fast, so a dead subscriber's long backlog would take the processor from clients who want it. */
const PACING = { backlog: 100, restMs: 1000, clientsActiveMs: 100 };

/** Decides when each of a realm's push queues begins a round. It waits for none of them. */
export class Pusher {
  private readonly lanes = new Map<Queue, Lane>();
  /** Those that may have something to begin, longest waiting first. */
  private readonly due = new Set<Lane>();
  private readonly running = new Set<Promise<void>>();
  private isStarted = false;
  private isLookPlanned = false;
  private roundsBegun = 0;
  /** The requests of any protocol's clients, and when their number was last seen to grow. */
  private clients = { requests: 0, activeAt: 0 };

  constructor(
    private readonly sandbox: Sandbox,
    private readonly outlet: Outlet,
  ) {
    sandbox.engine.events.listenAtOnce((event) => this.note(event));
    sandbox.engine.reloaded.listen(() => this.isStarted && this.start());
  }

  /** Takes up whatever is stored. */
  start(): void {
    this.isStarted = true;
    for (const queue of this.lanes.keys()) this.drop(queue);
    for (const queue of this.sandbox.engine.allQueues()) if (isPushQueue(queue)) this.wake(queue);
  }

  /** The realm's closing has cut them short. */
  async stopped(): Promise<void> {
    await Promise.all(this.running);
  }

  private note(event: EngineEvent): void {
    const { type, queue } = event;
    if ("message" in event) {
      const left = type === "deleted" || type === "expired" ? queue : event.from;
      if (left && isPushQueue(left)) forgetProgress(left, event.message.id);
    }
    if (type === "queue-deleted") this.drop(queue);
    else if (isPushQueue(queue)) this.wake(queue);
  }

  private drop(queue: Queue): void {
    const lane = this.lanes.get(queue);
    if (!lane) return;
    this.sandbox.engine.clock.cancel(lane.alarm);
    this.lanes.delete(queue);
    this.due.delete(lane);
  }

  private wake(queue: IronQueue): void {
    if (!this.lanes.has(queue))
      this.lanes.set(queue, { queue, rounds: new Set(), resting: 0, alarm: undefined });
    this.lookSoon(this.lanes.get(queue)!);
  }

  /** After the present step, but before anyone can find the realm quiet. */
  private lookSoon(lane: Lane): void {
    if (this.lanes.get(lane.queue) === lane) this.due.add(lane);
    if (this.isLookPlanned) return;
    this.isLookPlanned = true;
    Promise.resolve()
      .then(() => this.look())
      .catch((error) => this.sandbox.engine.report(error));
  }

  private look(): void {
    this.isLookPlanned = false;
    if (!this.isStarted || this.sandbox.interruption.isLatched || this.sandbox.engine.failure) return;
    for (const lane of [...this.due]) {
      if (this.running.size >= PUSH.maxPerRealm) return;
      this.due.delete(lane);
      // An edited seed may have made it a pull queue.
      if (!lane.queue.attributes.push) continue;
      this.fill(lane);
      this.watchNextAppearance(lane);
    }
  }

  private fill(lane: Lane): void {
    const { queue, rounds } = lane;
    for (const round of rounds) round.keepHold();
    const unclaimed = queue.counts().ready - [...rounds].filter(({ message }) => !message).length;
    for (let begun = 0; begun < unclaimed; begun++) {
      const places = this.running.size < PUSH.crowdedAt ? PUSH.maxPerQueue : 1;
      if (rounds.size + lane.resting >= places) return;
      this.begin(lane);
    }
  }

  private begin(lane: Lane): void {
    const round = new Round(this.sandbox, lane.queue, this.outlet, lane.rounds);
    lane.rounds.add(round);
    this.roundsBegun++;
    const running = round
      .run()
      .then((ending) => {
        if (ending === "stalled" || (ending === "failed" && this.isInTheWay(lane))) this.rest(lane);
      })
      .catch((error) => {
        this.sandbox.engine.report(error);
        this.rest(lane);
      })
      .finally(() => {
        lane.rounds.delete(round);
        this.running.delete(running);
        this.lookSoon(lane);
      });
    this.running.add(running);
  }

  private isInTheWay({ queue }: Lane): boolean {
    const requests = this.sandbox.requests - this.roundsBegun;
    if (requests > this.clients.requests) this.clients = { requests, activeAt: realNow() };
    return (
      realNow() - this.clients.activeAt < PACING.clientsActiveMs &&
      queue.contents.index.counts.ready > PACING.backlog
    );
  }

  private rest(lane: Lane): void {
    lane.resting++;
    const resume = (): void => {
      lane.resting--;
      this.lookSoon(lane);
    };
    setTimeout(resume, PACING.restMs).unref();
  }

  /** A stop, so that a clock that is being run halts for a retry or a delayed message. */
  private watchNextAppearance(lane: Lane): void {
    const { clock } = this.sandbox.engine;
    const time = lane.queue.contents.index.nextToAppear()?.visibleAt;
    if (time === lane.alarm?.time) return;
    clock.cancel(lane.alarm);
    const ring = (): void => {
      lane.alarm = undefined;
      this.lookSoon(lane);
    };
    lane.alarm = time === undefined ? undefined : clock.setAlarm(time, ring, "task");
  }
}

function isPushQueue(queue: Queue): queue is IronQueue {
  return isIronQueue(queue) && queue.attributes.push !== undefined;
}
