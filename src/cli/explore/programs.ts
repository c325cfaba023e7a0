// Starts the user's programs, and sees that none outlives this process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { removeScratchFiles, scratchFolder } from "../scratch-file";
import { ENDING_SIGNALS } from "../throwaway";
import { HAS_SIGNALS, Program } from "./program";

/**
 * We cannot act on a SIGKILL of our own, so a shell does. Each line of its input has the process groups that are
 * running, and that input ends when we do.
 */
const WATCHDOG = `
while read -r line; do running=$line; done
for group in $running; do kill -s KILL -- "-$group"; done
rm -rf -- "$1"`;

export class Programs {
  private readonly running = new Set<Program>();
  private readonly watchdog = HAS_SIGNALS
    ? spawn("/bin/sh", ["-c", WATCHDOG, "queuestone", scratchFolder()], {
        stdio: ["pipe", "ignore", "ignore"],
        detached: true,
      })
    : undefined;
  /** Resolves too where there is no shell, as in a minimal container. */
  private readonly watchdogEnded = this.watchdog && once(this.watchdog, "exit").catch(() => {});
  /** What a signal such as Ctrl-C does. */
  onSignal = (signal: NodeJS.Signals): void => {
    for (const program of this.running) program.kill();
    removeScratchFiles();
    process.kill(process.pid, signal);
  };
  private readonly listener = (signal: NodeJS.Signals): void => this.onSignal(signal);

  constructor() {
    this.watchdog?.stdin.on("error", () => {});
    for (const signal of ENDING_SIGNALS) process.once(signal, this.listener);
  }

  start(...args: ConstructorParameters<typeof Program>): Program {
    const program = new Program(...args);
    const forget = (): void => void (this.running.delete(program), this.tellWatchdog());
    this.running.add(program);
    this.tellWatchdog();
    program.ended.then(forget, forget);
    return program;
  }

  async killAll(): Promise<void> {
    for (const program of this.running) program.kill();
    await Promise.allSettled([...this.running].map(({ ended }) => ended));
  }

  async close(): Promise<void> {
    await this.killAll();
    for (const signal of ENDING_SIGNALS) process.off(signal, this.listener);
    this.watchdog?.stdin.end();
    await this.watchdogEnded;
  }

  private tellWatchdog(): void {
    this.watchdog?.stdin.write(`${[...this.running].map(({ id }) => id).join(" ")}\n`);
  }
}
