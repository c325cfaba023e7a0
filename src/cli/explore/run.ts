// One run of the command's search: the set-up, the workers if there are any, and then the command itself.
import fs from "node:fs";
import path from "node:path";
import { serverEnvironment } from "../../client/explore";
import type { RunEnding, RunEnvironment } from "../../kit/explore/run";
import type { Timeline } from "../../kit/history/timeline";
import { Kit } from "../../kit/kit";
import type { EmulatorOptions } from "../../options";
import type { Server } from "../../server";
import { clearTimeout, setTimeout } from "../../util/real-time";
import { KIB } from "../../util/units";
import { scratchFolder } from "../scratch-file";
import { environmentFor } from "../throwaway";
import { CannotRunError, Tail } from "./program";
import type { Programs } from "./programs";
import { WorkerPrograms } from "./workers";

const OUTPUT_KEPT = 4 * KIB;

export interface RunSettings {
  options: EmulatorOptions;
  command: string[];
  /** A command for each worker. */
  workers: string[];
  setup: string | undefined;
  timeoutMs: number;
}

export class CommandRun {
  readonly folder = fs.mkdtempSync(path.join(scratchFolder(), "run-"));
  readonly output = new Tail(OUTPUT_KEPT);
  ending: RunEnding | undefined;
  error: unknown;
  server: Server | undefined;
  workers: WorkerPrograms | undefined;
  /** Of the sandboxes that the command made. */
  private readonly timelines: Timeline[] = [];
  private readonly variables = { QUEUESTONE_RUN_DIR: this.folder };

  constructor(
    private readonly settings: RunSettings,
    private readonly programs: Programs,
  ) {}

  /** Closing it ends the programs. The server and the folder stay until `discard`. */
  async open(name: string): Promise<RunEnvironment> {
    const { options, setup } = this.settings;
    const environment = await serverEnvironment(options, name, (server) => ({
      finished: this.runScenario(server),
    }));
    this.server = environment.server;
    if (setup !== undefined) await this.setUp(setup, environment.server);
    return {
      ...environment,
      runScenario: (follow) =>
        environment
          .runScenario((sandbox) => {
            follow(sandbox);
            this.timelines.push(Kit.of(sandbox).recorder.timeline!);
          })
          .catch((error: unknown) => {
            if (!this.ending) this.error = error;
            throw error;
          }),
      close: async (ending) => {
        this.ending = ending;
        this.workers?.finish();
        (await environment.server.loadControl()).sandboxes.onCreated = undefined;
        await this.programs.killAll();
      },
    };
  }

  /** Puts the whole story where the dashboard reads it, since a test deletes its sandbox. */
  gatherTimelines(): void {
    const whole = Kit.of(this.server!.main).recorder.timeline!;
    for (const timeline of this.timelines) whole.append(timeline);
  }

  async discard(): Promise<void> {
    const { server } = this;
    this.server = undefined;
    await server?.stop();
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private async setUp(command: string, server: Server): Promise<void> {
    const output = new Tail(OUTPUT_KEPT);
    const program = this.programs.start(command, { ...environmentFor(server), ...this.variables }, output);
    let isLate = false;
    const timer = setTimeout(() => ((isLate = true), program.kill()), this.settings.timeoutMs);
    const exit = await program.ended.finally(() => clearTimeout(timer));
    if (exit === 0) return;
    const what = isLate ? "had not ended within --timeout" : `ended with ${exit}`;
    throw new CannotRunError(`--setup "${command}" ${what}.`, output.text);
  }

  private async runScenario(server: Server): Promise<void> {
    const { command, workers } = this.settings;
    if (workers.length > 0) {
      this.workers = new WorkerPrograms(server, this.programs, this.variables);
      await this.workers.settle(workers);
      // The command only checks what the workers have done, so it meets no fault.
      Kit.of(server.main).chooseFault = undefined;
      (await server.loadControl()).sandboxes.onCreated = undefined;
      if (this.ending) return;
    }
    // It tells the fixtures for Jest and Vitest to use this server.
    const env = { ...environmentFor(server), ...this.variables, QUEUESTONE_EXPLORING: "1" };
    const exit = await this.programs.start(command, env, this.output).ended;
    if (exit !== 0) throw new Error(`${this.output.text.trim()}\n${command[0]} ended with ${exit}.`.trim());
  }
}
