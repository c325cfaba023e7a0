import { once } from "node:events";
import { constants } from "node:os";
import spawn from "cross-spawn";
import { connectionString } from "../azure/accounts";
import { type Server, startServer } from "../server";
import { codeOf, messageOf } from "../support/errors";
import { printable } from "../support/log";
import { withPort } from "../support/urls";
import { consoleLog } from "./console-log";
import { removeScratchFiles, scratchFile } from "./scratch-file";
import { type Flags, readServerSettings } from "./server-flags";

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** As a shell reports them. */
const [CANNOT_RUN, NOT_FOUND, SIGNALLED] = [126, 127, 128];

export async function exec([command, ...args]: string[], flags: Flags): Promise<void> {
  // The variables that place a lasting server must not make this one share its port or its data.
  const defaults = {
    QUEUESTONE_PORT: "0",
    QUEUESTONE_IN_MEMORY: "true",
    QUEUESTONE_HOST: "",
    QUEUESTONE_SQS_PORT: process.env.QUEUESTONE_SQS_PORT && "0",
  };
  const settings = readServerSettings(flags, { ...process.env, ...defaults });
  const log = consoleLog({ ...settings, silent: !settings.verbose }, process.stderr);
  const server = await startServer({ ...settings.options, log });

  const ending = await run(command!, args, environmentFor(server)).catch((error: unknown) => {
    const isMissing = codeOf(error) === "ENOENT";
    console.error(
      printable(
        `queuestone: cannot run "${command}": ${isMissing ? "there is no such command" : messageOf(error)}`,
      ),
    );
    return isMissing ? NOT_FOUND : CANNOT_RUN;
  });
  await server.stop();

  process.exitCode = typeof ending === "number" ? ending : SIGNALLED + constants.signals[ending];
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

function environmentFor({ info, origin, token, certificate }: Server): NodeJS.ProcessEnv {
  const { name, key } = info.accounts[0]!;
  const region = process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION ?? "us-east-1";
  const certificateFile = certificate && scratchFile("certificate.pem", certificate.pem);
  return {
    AZURE_STORAGE_CONNECTION_STRING: connectionString({ name, key: key! }, origin),
    QUEUESTONE_URL: origin,
    QUEUESTONE_TOKEN: token?.value,
    ...(info.sqs && {
      AWS_ENDPOINT_URL_SQS: withPort(origin, info.sqs.port),
      AWS_ACCESS_KEY_ID: info.sqs.credentials!.accessKeyId,
      AWS_SECRET_ACCESS_KEY: info.sqs.credentials!.secretAccessKey,
      // The user's own session must not be mixed with these keys.
      AWS_SESSION_TOKEN: undefined,
      AWS_PROFILE: undefined,
      AWS_REGION: region,
      AWS_DEFAULT_REGION: region,
    }),
    ...(certificateFile && {
      QUEUESTONE_CA_FILE: certificateFile,
      NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? certificateFile,
    }),
  };
}
