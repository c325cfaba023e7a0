import { once } from "node:events";
import { constants } from "node:os";
import type { Command } from "commander";
import spawn from "cross-spawn";
import { startServer } from "../../server";
import { codeOf } from "../../util/errors";
import { printable } from "../../util/log";
import { treeEnder } from "../process-tree";
import { removeScratchFiles } from "../scratch-file";
import { addServerFlags } from "../server-flags";
import { ENDING_SIGNALS, environmentFor, throwawayOptions, whyNotRun } from "../throwaway";

/** As a shell reports them. */
const EXIT_CODES = { cannotRun: 126, notFound: 127, signalled: 128 };
/** There, only the console sends signals, and a process can only be killed. */
const IS_WINDOWS = process.platform === "win32";

export function addTo(program: Command): void {
  addServerFlags(program.command("exec"), { isThrowaway: true })
    .description("run a command against a throwaway server, with the variables set that SDKs read")
    .usage("[options] -- <command...>")
    .argument("<command...>")
    .passThroughOptions()
    .action((command: string[], _, flags: Command) => exec(command, flags));
}

async function exec([command, ...args]: string[], flags: Command): Promise<void> {
  const server = await startServer(throwawayOptions(flags));
  const ending = await run(command!, args, environmentFor(server)).catch((error: unknown) => {
    console.error(printable(`queuestone: ${whyNotRun(command!, error)}`));
    return codeOf(error) === "ENOENT" ? EXIT_CODES.notFound : EXIT_CODES.cannotRun;
  });
  await server.stop();

  process.exitCode = typeof ending === "number" ? ending : EXIT_CODES.signalled + constants.signals[ending];
  if (ENDING_SIGNALS.some((signal) => signal === ending)) {
    removeScratchFiles();
    process.kill(process.pid, ending);
  }
}

/** Resolves with its exit code, or with the signal that ended it. */
async function run(
  command: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): Promise<number | NodeJS.Signals> {
  const child = spawn(command, args, { stdio: "inherit", env });
  const endTree = treeEnder(child);
  const forward = (signal: NodeJS.Signals): void => {
    // A terminal has sent these to the child already, and a second Ctrl-C means "skip the clean-up".
    if ((IS_WINDOWS || process.stdin.isTTY) && (signal === "SIGINT" || signal === "SIGQUIT")) return;
    if (IS_WINDOWS) endTree();
    else child.kill(signal);
  };
  for (const signal of ENDING_SIGNALS) process.on(signal, forward);
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? signal;
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, forward);
  }
}
