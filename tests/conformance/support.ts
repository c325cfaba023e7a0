// What the suites share: where the recordings are, and how to run another program.
import { execFile } from "node:child_process";
import path from "node:path";

const ROOT = path.join(__dirname, "../..");

/** Debian's own, which sees the SDKs that apt installs. */
export const PYTHON = "/usr/bin/python3";

/** No client looks for a cloud's metadata, and no tool sends telemetry or leaves a process behind. */
export const ENV = {
  ...process.env,
  AWS_EC2_METADATA_DISABLED: "true",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: "true",
  MSBUILDDISABLENODEREUSE: "1",
};

export function recordingsFolder(name: string): string {
  return path.resolve(ROOT, process.env.RECORDINGS ?? "../shared", name);
}

/** Fails, with all that the program printed, unless it exits with 0. */
export function run(folder: string, program: string, ...args: string[]): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd: folder, env: ENV, maxBuffer: Infinity }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(),
    );
  });
}

/** Runs the command under `queuestone exec`, so that it finds a server of its own in its environment. */
export function runWithServer(folder: string, serverFlags: string[], ...command: string[]): Promise<void> {
  const bin = path.join(ROOT, "bin/queuestone.js");
  return run(folder, process.execPath, bin, "exec", ...serverFlags, "--", ...command);
}
