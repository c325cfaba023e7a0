// Builds and runs the two C# programs of this folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { afterThisTest } from "../../support/emulator";
import { ENV, run } from "../support";

export type Program = "Newest" | "Oldest";

const assemblyOf = (program: Program) => `${program}/bin/Debug/net10.0/${program}.dll`;

export const dotnet = (...args: string[]) => run(__dirname, "dotnet", ...args);
export const runScenario = (program: Program, ...args: string[]) => dotnet(assemblyOf(program), ...args);

/** For a scenario that goes on until its input ends, or else until the test does. */
export function startScenario(...args: string[]) {
  const scenario = spawnScenario(...args);
  afterThisTest(scenario.kill);
  return scenario;
}

/** `lines` is what it has printed so far. */
export function spawnScenario(...args: string[]) {
  const child = spawn("dotnet", [assemblyOf("Newest"), ...args], {
    cwd: __dirname,
    env: ENV,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const lines: string[] = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  return {
    lines,
    kill: () => (child.kill("SIGKILL"), closed),
    async stop() {
      child.stdin.end();
      expect(await closed).toEqual([0, null]);
    },
  };
}
