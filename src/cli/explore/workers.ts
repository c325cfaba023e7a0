// The programs of --worker, for the length of one run.
import { constants } from "node:os";
import type { WorkerInfo } from "../../api/schemas";
import { type RunningWorker, Supervisor } from "../../client/workers/supervisor";
import { Kit } from "../../kit/kit";
import { poolOf } from "../../kit/workers/operations";
import type { Server } from "../../server";
import { sleep } from "../../util/real-time";
import { KIB } from "../../util/units";
import { environmentFor } from "../throwaway";
import { CannotRunError, type Exit, Tail } from "./program";
import type { Programs } from "./programs";

const OUTPUT_KEPT = 2 * KIB;
/** Node and the JVM run a signal's handler a moment after it comes, and the held reply must not get there first. */
const SIGNAL_DELIVERY_MS = 50;
/** More than one, since workers that start together may trip over each other, as on a database's lock. */
const MAX_FAILED_STARTS = 3;
/** How a shell and the JVM exit on it. */
const TERMINATED: Exit[] = ["SIGTERM", 128 + constants.signals.SIGTERM];

/** The user's own values win. */
const DEFAULT_VARIABLES = {
  // One retry shows what any number would, and AWS's SDKs wait longer before each.
  AWS_MAX_ATTEMPTS: "2",
  // Or a SIGKILL would take its last lines with it.
  PYTHONUNBUFFERED: "1",
};

/** One worker, over all its starts. */
interface Slot {
  command: string;
  output: Tail;
  hasCalled: boolean;
  failedStarts: number;
}

export class WorkerPrograms {
  /** By name. */
  readonly slots = new Map<string, Slot>();
  private readonly supervisor: Supervisor;

  constructor(
    private readonly server: Server,
    private readonly programs: Programs,
    private readonly variables: NodeJS.ProcessEnv,
  ) {
    this.supervisor = new Supervisor(server.transport);
  }

  /** Starts a worker for each command, and resolves when they have settled. They go on running. */
  async settle(commands: string[]): Promise<void> {
    const { transport } = this.server;
    poolOf(Kit.of(this.server.main)).calls.mayCrashAtReply = true;
    const added = await transport.call("addWorkers", { count: commands.length });
    const supervised = added.map((first, index) => {
      const slot = {
        command: commands[index]!,
        output: new Tail(OUTPUT_KEPT),
        hasCalled: false,
        failedStarts: 0,
      };
      this.slots.set(first.name, slot);
      return this.supervisor.supervise(first, (info) => this.begin(info, slot));
    });
    const settled = transport.call("settle", {});
    await Promise.race([settled, Promise.all(supervised).then(() => settled)]);
  }

  /** None is started again after this. */
  finish(): void {
    this.supervisor.isOver = true;
  }

  private begin(info: WorkerInfo, slot: Slot): RunningWorker {
    const { command, output } = slot;
    const worker = poolOf(Kit.of(this.server.main)).find(info.id);
    const env = { ...DEFAULT_VARIABLES, ...environmentFor(this.server, info), ...this.variables };
    let sent: "SIGTERM" | "SIGKILL" | undefined;
    let hasEnded = false;
    // A shell or a launcher may go first, while the worker under it is still at work.
    const leavesChildren = (exit: Exit): boolean =>
      sent === "SIGTERM" ? TERMINATED.includes(exit) : exit === 0;
    const program = this.programs.start(command, env, output, leavesChildren);

    const ended = program.ended.then(async (exit) => {
      hasEnded = true;
      slot.hasCalled ||= worker.hasCalled;
      const isAsTold = sent === "SIGTERM" && (exit === 0 || TERMINATED.includes(exit));
      if (this.supervisor.isOver || sent === "SIGKILL" || isAsTold) return undefined;
      if (exit === 0) return this.leaveEnded(info, output);
      if (!slot.hasCalled && ++slot.failedStarts === MAX_FAILED_STARTS)
        throw new CannotRunError(
          `cannot run the worker "${command}": it ends with ${exit} before its first queue call.`,
          output.text,
        );
      if (!slot.hasCalled) output.text = "";
      output.addLine(`[ended with ${exit}]`);
      return `it ended with ${exit}`;
    });
    const send = (signal: NonNullable<typeof sent>): void => {
      if (hasEnded) return;
      sent = signal;
      if (output.text) output.addLine(`[${signal}]`);
      if (signal === "SIGTERM") program.terminate();
      else program.kill();
    };
    return {
      ended,
      end: () => send("SIGKILL"),
      shutDown: () => (send("SIGTERM"), sleep(SIGNAL_DELIVERY_MS)),
    };
  }

  /** For one that has exited with 0 by itself. Its start lasts until the server has an order for it. */
  private async leaveEnded({ id }: WorkerInfo, output: Tail): Promise<undefined> {
    output.addLine("[ended with 0, so it is not started again]");
    this.supervisor.report({ id, event: "returned" });
    await this.server.transport.call("waitForOrder", { id }).catch(() => {});
    return undefined;
  }
}
