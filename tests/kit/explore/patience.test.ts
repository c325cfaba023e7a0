// Which real waits a search makes for a worker in another process. Seen from outside, they would differ only in time.
import type { Queue } from "../../../src/engine/queue";
import { removeTimer, setTimer } from "../../../src/kit/clock/timers";
import { Kit } from "../../../src/kit/kit";
import type { Scope } from "../../../src/kit/scope";
import { poolOf } from "../../../src/kit/workers/operations";
import type { SchedulerGate } from "../../../src/kit/workers/worker";
import { startServer } from "../../../src/server";
import { afterThisTest } from "../../support/emulator";

async function remoteWorker() {
  const server = await startServer({});
  afterThisTest(() => server.stop());
  const scope = { kit: Kit.of(server.main) } as Scope;
  const pool = poolOf(scope.kit);
  const { patience } = pool.scheduler;
  const [{ worker }] = await pool.add("worker", 1);
  patience.level = "quick";
  worker.hasCalled = true;
  worker.queuesRead.add({} as Queue);
  server.main.engine.clock.freeze();

  /** Ends a call, which was that long ago. */
  const call = (agoMs: number) => {
    pool.calls.noteDone(worker, "a call");
    worker.last.realTime -= agoMs;
  };
  const set = (delay = "10s") => setTimer(scope, { delay, worker: worker.id });
  const clear = (timer: { id: string }) => removeTimer(scope, timer);
  /** The timer goes without a sign of work, as when it has rung. */
  const drop = () => server.main.interruption.raise();
  const sleepInVain = () => {
    call(60_000);
    set();
    patience.beforeTime(worker, true);
    patience.beforeTime(worker, true);
    drop();
  };
  const waitsInRealTime = (delay?: string) => {
    call(-60_000);
    set(delay);
    const waits = [patience.beforeOthers(worker), patience.beforeTime(worker, true)];
    drop();
    return waits.some((wait) => wait && wait.realMs < Infinity);
  };
  return { patience, worker, call, set, clear, drop, sleepInVain, waitsInRealTime };
}

test("a back-off that was twice waited for in vain is skipped at once", async () => {
  const { sleepInVain, waitsInRealTime } = await remoteWorker();
  sleepInVain();
  expect(waitsInRealTime()).toBe(true);
  sleepInVain();
  expect([waitsInRealTime(), waitsInRealTime("11s")]).toEqual([false, true]);
});

test.each([
  ["its worker has cleared such a timer", ({ set, clear }) => clear(set())],
  [
    "it has called during one",
    ({ set, patience, worker, drop }) => (set(), patience.noteGates(worker), drop()),
  ],
  ["it holds a message", ({ worker }) => worker.messages.set("1", {})],
  ["the run is a patient one", ({ patience }) => (patience.level = "patient")],
])("it is still waited for if %s", async (_, change) => {
  const remote = await remoteWorker();
  remote.sleepInVain();
  remote.sleepInVain();
  change(remote);
  expect(remote.waitsInRealTime()).toBe(true);
});

test("a concurrent worker's next poll is awaited before a step, but not before a check of its queue", async () => {
  const { patience, worker, call } = await remoteWorker();
  const waitsAt = (...gates: Partial<SchedulerGate>[]) => {
    worker.gates = gates.map((gate) => ({ ...gate, worker })) as SchedulerGate[];
    patience.noteGates(worker);
    call(-60_000);
    return patience.beforeAnyGate(worker, true) !== undefined;
  };
  waitsAt({ queues: () => [] }, { isStep: true });
  expect([waitsAt({ isStep: true }), waitsAt({ isStep: true }, { isAboutQueue: true })]).toEqual([
    true,
    false,
  ]);
});
