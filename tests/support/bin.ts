import { spawn } from "node:child_process";
import path from "node:path";
import { afterThisTest, serviceOf, temporaryFolder } from "./emulator";
import { DEV_KEY } from "./raw";

const BIN = path.join(__dirname, "../../bin/queuestone.js");

interface BinOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** Words that go before `node`. */
  wrapper?: string[];
  nodeFlags?: string[];
}

export function spawnBin(
  args: string[],
  { cwd = temporaryFolder(), env = {}, wrapper = [], nodeFlags = [] }: BinOptions = {},
) {
  const [command, ...rest] = [...wrapper, process.execPath, ...nodeFlags, BIN, ...args];
  const child = spawn(command, rest, { cwd, env: { PATH: process.env.PATH, ...env } });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const exited = new Promise<{ code; signal; stdout: string; stderr: string }>((resolve) => {
    child.on("close", (code, signal) => resolve({ code, signal, ...output }));
  });
  const kill = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return exited;
  };
  afterThisTest(() => kill());
  return { child, cwd, output, exited, kill };
}

export const runBin = (args: string[], options?: BinOptions) => spawnBin(args, options).exited;

/** Starts the real command on a free port, unless `args` name one, and waits for its ready line. */
export async function startBin(args: string[] = [], options: BinOptions = {}) {
  const bin = spawnBin(args, { ...options, env: { QUEUESTONE_PORT: "0", ...options.env } });
  const origin = await new Promise<string>((resolve, reject) => {
    bin.child.stdout.on("data", () => {
      const ready = /^Azure Queue service is successfully listening at (\S+)$/m.exec(bin.output.stdout);
      if (ready) resolve(ready[1]);
    });
    void bin.exited.then(({ stderr }) => reject(new Error(`The server exited: ${stderr}`)));
  });
  const url = `${origin}/devstoreaccount1`;
  const connectionString = `DefaultEndpointsProtocol=http;AccountName=devstoreaccount1;AccountKey=${DEV_KEY};QueueEndpoint=${url}`;
  const service = serviceOf({ connectionString, clientOptions: { retryOptions: { maxTries: 1 } } });
  return { ...bin, origin, url, connectionString, service, queue: service.getQueueClient("orders") };
}
