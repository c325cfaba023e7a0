// What the scheduler is told of the workers in this process.
import type { Socket } from "node:net";
import type { PendingTimer, WorkerProbe } from "../../kit/workers/probe";
import { isOwnPort } from "../../net/listen";
import { nodeGlobal } from "../../util/node";
import { hasPendingSystemCalls } from "../outgoing-requests";
import type { WorkerProcess } from "./process";
import { RealTimer, TimerList } from "./timers";

export class ProcessProbe implements WorkerProbe {
  readonly processes = new Set<WorkerProcess>();
  readonly list = new TimerList();

  get now(): number {
    return this.list.now;
  }

  get lastSerial(): number {
    return this.list.lastSerial;
  }

  get skipsWaits(): boolean {
    return this.list.fakeTimers !== undefined;
  }

  set onChange(listener: () => void) {
    this.list.onChange = listener;
  }

  isQuiet(waitingRequests: number): boolean {
    // Jest also fakes nextTick and setImmediate, which a request may be waiting for.
    this.list.flushFakes();
    const processes = [...this.processes];
    const requests = processes.flatMap((one) => [...one.requests]).filter(({ isToEmulator }) => isToEmulator);
    return (
      requests.length <= waitingRequests &&
      !processes.some(({ isRunning }) => isRunning) &&
      !hasPendingSystemCalls()
    );
  }

  timers(): PendingTimer[] {
    return this.list.pending();
  }

  advanceTo(time: number, except: string[]): boolean {
    return this.list.advanceTo(time, except);
  }

  fire(timer: PendingTimer): void {
    if (timer instanceof RealTimer && timer.isPending) timer.fire();
  }

  skipTo(timer: PendingTimer): void {
    if (timer instanceof RealTimer) this.list.fire(timer);
  }

  isRequesting(worker: string): boolean {
    return [...this.processes].some(
      ({ id, requests }) => id === worker && [...requests].some(({ isToEmulator }) => !isToEmulator),
    );
  }

  hasUsedThread(worker: string, since: number): boolean {
    return [...this.processes].some(({ id, usedThreadAt }) => id === worker && usedThreadAt >= since);
  }

  hasUnseenWork(): boolean {
    const handles = (Reflect.get(nodeGlobal.process, "_getActiveHandles") as () => object[])();
    return handles.some(
      (handle) => "spawnfile" in handle || ("remotePort" in handle && isForeign(handle as Socket)),
    );
  }
}

function isForeign(socket: Socket): boolean {
  const isStandardStream = "_isStdio" in socket || Reflect.get(socket, "fd") === 0;
  return (
    !isStandardStream &&
    !socket.destroyed &&
    !socket.connecting &&
    !isOwnPort(socket.remotePort ?? 0) &&
    !isOwnPort(socket.localPort ?? 0)
  );
}
