import { once } from "node:events";
import { constants } from "node:os";
import spawn from "cross-spawn";
import type { Command } from "commander";
import { type Server, startServer } from "../server";
import { codeOf, messageOf } from "../support/errors";
import { printable } from "../support/log";
import { waysToConnect } from "./connecting";
import { consoleLog } from "./console-log";
import { removeScratchFiles, scratchFile } from "./scratch-file";
import { readServerSettings } from "./server-flags";

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** As a shell reports them. */
const EXIT_CODES = { cannotRun: 126, notFound: 127, signalled: 128 };

export async function exec([command, ...args]: string[], flags: Command): Promise<void> {
  // The variables that place a lasting server must not make this one share its ports or its data.
  const settings = readServerSettings(flags, (inherited) => {
    const ports = Object.keys(inherited).filter((name) => name.endsWith("Port"));
    return {
      port: "0",
      inMemory: true,
      host: undefined,
      ...Object.fromEntries(ports.map((name) => [name, "0"])),
    };
  });
  const log = consoleLog({ ...settings, silent: !settings.verbose }, process.stderr);
  const server = await startServer({ ...settings.options, log });

  const ending = await run(command!, args, environmentFor(server)).catch((error: unknown) => {
    const isMissing = codeOf(error) === "ENOENT";
    console.error(
      printable(
        `queuestone: cannot run "${command}": ${isMissing ? "there is no such command" : messageOf(error)}`,
      ),
    );
    return isMissing ? EXIT_CODES.notFound : EXIT_CODES.cannotRun;
  });
  await server.stop();

  process.exitCode = typeof ending === "number" ? ending : EXIT_CODES.signalled + constants.signals[ending];
  if (FORWARDED_SIGNALS.some((signal) => signal === ending)) {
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
  const child = spawn(command, args, { stdio: "inherit", env: { ...process.env, ...env } });
  const forward = (signal: NodeJS.Signals): void => {
    // A terminal has sent these to the child already, and a second Ctrl-C means "skip the clean-up".
    const isFromKeyboard = process.stdin.isTTY && (signal === "SIGINT" || signal === "SIGQUIT");
    if (!isFromKeyboard) child.kill(signal);
  };
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forward);
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? signal;
  } finally {
    for (const signal of FORWARDED_SIGNALS) process.off(signal, forward);
  }
}

function environmentFor(server: Server): NodeJS.ProcessEnv {
  const { origin, token, certificate } = server;
  const certificateFile = certificate && scratchFile("certificate.pem", certificate.pem);
  return {
    ...Object.fromEntries(waysToConnect(server, true).flatMap(({ env }) => Object.entries(env))),
    QUEUESTONE_URL: origin,
    QUEUESTONE_TOKEN: token?.value,
    ...(certificateFile && {
      QUEUESTONE_CA_FILE: certificateFile,
      NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? certificateFile,
    }),
  };
}
