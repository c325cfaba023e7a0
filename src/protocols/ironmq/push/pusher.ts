import type { Alarm } from "../../../engine/clock";
import type { EngineEvent } from "../../../engine/engine";
import type { Queue } from "../../../engine/queue";
import type { Sandbox } from "../../../sandbox/sandbox";
import { realNow, setTimeout } from "../../../util/real-time";
import { PUSH } from "../limits";
import { type IronQueue, isIronQueue } from "../model";
import { forgetProgress } from "./progress";
import { type PushNetwork, PushRound } from "./round";

/** What one push queue has going on. */
interface PushQueueState {
  queue: IronQueue;
  rounds: Set<PushRound>;
  /** How many of its concurrent rounds are paused after a failure. */
  pausedRounds: number;
  alarm: Alarm | undefined;
}

/** Failing is fast, so a dead subscriber's long backlog would take the processor from clients who want it. */
const PACING = { backlog: 100, pauseMs: 1000, clientsActiveMs: 100 };

/** Decides when each of a sandbox's push queues begins a round. It waits for none of them. */
export class Pusher {
  private readonly states = new Map<Queue, PushQueueState>();
  /** Those that may have something to begin, longest waiting first. */
  private readonly due = new Set<PushQueueState>();
  private readonly running = new Set<Promise<void>>();
  private isStarted = false;
  private isScheduled = false;
  private roundsBegun = 0;
  /** The requests of any protocol's clients, and when their number was last seen to grow. */
  private clients = { requests: 0, activeAt: 0 };

  constructor(
    private readonly sandbox: Sandbox,
    private readonly network: PushNetwork,
  ) {
    sandbox.engine.events.listenAtOnce((event) => this.note(event));
    sandbox.engine.reloaded.listen(() => this.isStarted && this.start());
  }

  /** Resumes the stored push queues. */
  start(): void {
    this.isStarted = true;
    for (const queue of this.states.keys()) this.drop(queue);
    for (const queue of this.sandbox.engine.allQueues()) if (isPushQueue(queue)) this.wake(queue);
  }

  /** Waits for the running rounds, which closing the sandbox has interrupted. */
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
    const state = this.states.get(queue);
    if (!state) return;
    this.sandbox.engine.clock.cancel(state.alarm);
    this.states.delete(queue);
    this.due.delete(state);
  }

  private wake(queue: IronQueue): void {
    if (!this.states.has(queue))
      this.states.set(queue, { queue, rounds: new Set(), pausedRounds: 0, alarm: undefined });
    this.schedule(this.states.get(queue)!);
  }

  /** In a microtask: after the current change, but before anyone can see the sandbox as idle. */
  private schedule(state: PushQueueState): void {
    if (this.states.get(state.queue) === state) this.due.add(state);
    if (this.isScheduled) return;
    this.isScheduled = true;
    Promise.resolve()
      .then(() => this.startDueRounds())
      .catch((error) => this.sandbox.engine.report(error));
  }

  private startDueRounds(): void {
    this.isScheduled = false;
    if (!this.isStarted || this.sandbox.interruption.isLatched || this.sandbox.engine.failure) return;
    for (const state of [...this.due]) {
      if (this.running.size >= PUSH.maxPerSandbox) return;
      this.due.delete(state);
      // An edited seed may have made it a pull queue.
      if (!state.queue.attributes.push) continue;
      this.startRounds(state);
      this.watchNextAppearance(state);
    }
  }

  private startRounds(state: PushQueueState): void {
    const { queue, rounds } = state;
    for (const round of rounds) round.keepLease();
    const unclaimed = queue.counts().ready - [...rounds].filter(({ message }) => !message).length;
    for (let begun = 0; begun < unclaimed; begun++) {
      const maxRounds = this.running.size < PUSH.busyAt ? PUSH.maxPerQueue : 1;
      if (rounds.size + state.pausedRounds >= maxRounds) return;
      this.begin(state);
    }
  }

  private begin(state: PushQueueState): void {
    const round = new PushRound(this.sandbox, state.queue, this.network, state.rounds);
    state.rounds.add(round);
    this.roundsBegun++;
    const running = round
      .run()
      .then((ending) => {
        if (ending === "stalled" || (ending === "failed" && this.slowsClients(state))) this.pauseRound(state);
      })
      .catch((error) => {
        this.sandbox.engine.report(error);
        this.pauseRound(state);
      })
      .finally(() => {
        state.rounds.delete(round);
        this.running.delete(running);
        this.schedule(state);
      });
    this.running.add(running);
  }

  private slowsClients({ queue }: PushQueueState): boolean {
    const requests = this.sandbox.requests - this.roundsBegun;
    if (requests > this.clients.requests) this.clients = { requests, activeAt: realNow() };
    return (
      realNow() - this.clients.activeAt < PACING.clientsActiveMs &&
      queue.contents.index.counts.ready > PACING.backlog
    );
  }

  private pauseRound(state: PushQueueState): void {
    state.pausedRounds++;
    const resume = (): void => {
      state.pausedRounds--;
      this.schedule(state);
    };
    setTimeout(resume, PACING.pauseMs).unref();
  }

  /** Sets an alarm, so that `clock.run` stops for a retry or a delayed message. */
  private watchNextAppearance(state: PushQueueState): void {
    const { clock } = this.sandbox.engine;
    const time = state.queue.contents.index.nextToAppear()?.visibleAt;
    if (time === state.alarm?.time) return;
    clock.cancel(state.alarm);
    const ring = (): void => {
      state.alarm = undefined;
      this.schedule(state);
    };
    state.alarm = time === undefined ? undefined : clock.setAlarm(time, ring, "task");
  }
}

function isPushQueue(queue: Queue): queue is IronQueue {
  return isIronQueue(queue) && queue.attributes.push !== undefined;
}
