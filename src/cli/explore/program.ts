// A program of the user's, with all that it starts.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import spawn from "cross-spawn";
import { clearTimeout, setTimeout } from "../../util/real-time";
import { SECOND } from "../../util/units";
import { AdvisedError } from "../advised-error";
import { signalGroup, treeEnder } from "../process-tree";
import { whyNotRun } from "../throwaway";

export const HAS_SIGNALS = process.platform !== "win32";

/** An exit code, or the signal that ended it. */
export type Exit = number | NodeJS.Signals;

/** A mistake in how the search was called, which is no bug that it has found. */
export class CannotRunError extends AdvisedError {
  constructor(message: string, output = "") {
    super(message, output.trim() ? ["Its output:", ...output.trim().split(/\r?\n/)] : []);
  }
}

/** The end of some output. */
export class Tail {
  text = "";

  constructor(private readonly length: number) {}

  add(text: string): void {
    this.text = (this.text + text).slice(-this.length);
  }

  addLine(line: string): void {
    this.add(`${/[^\n]$/.test(this.text) ? "\n" : ""}${line}\n`);
  }
}

export class Program {
  /** Resolves when its output has ended too. It rejects if it could not be started. */
  readonly ended: Promise<Exit>;
  private readonly child: ChildProcess;
  private readonly endTree: () => void;

  /**
   * A string is run by the shell. What it started is killed when it exits, unless `leavesChildren` says that those
   * carry on in its place.
   */
  constructor(
    command: string | string[],
    env: NodeJS.ProcessEnv,
    output: Tail,
    leavesChildren: (exit: Exit) => boolean = () => false,
  ) {
    const [file = "", ...args] = [command].flat();
    const shell = typeof command === "string";
    // In a group of its own, so that one signal reaches all that it starts.
    const child = spawn(file, args, { stdio: ["ignore", "pipe", "pipe"], env, shell, detached: HAS_SIGNALS });
    this.child = child;
    this.endTree = treeEnder(child);
    for (const stream of [child.stdout, child.stderr])
      stream?.setEncoding("utf8").on("data", (text: string) => output.add(text));
    child.once("exit", (code, signal) => leavesChildren(code ?? signal!) || this.kill());
    this.ended = once(child, "close").then(
      ([code, signal]) => (this.endTree(), (code ?? signal) as Exit),
      (error: unknown) => Promise.reject(new CannotRunError(whyNotRun(file, error))),
    );
  }

  get id(): number | undefined {
    return this.child.pid;
  }

  terminate(): void {
    if (this.id !== undefined) signalGroup(this.id, "SIGTERM");
  }

  kill(): void {
    const { stdout, stderr } = this.child;
    this.endTree();
    // A daemon that it started has left the group, and may hold these open for good.
    const timer = setTimeout(() => [stdout, stderr].forEach((stream) => stream?.destroy()), SECOND).unref();
    this.child.once("close", () => clearTimeout(timer));
  }
}
