// What `exec` and `explore` share: a server for the length of one command.
import type { Command } from "commander";
import { protocolInfoOf } from "../api/server-info";
import type { EmulatorOptions } from "../options";
import { partOf, PROTOCOLS } from "../protocols/parts";
import type { Server } from "../server";
import { codeOf, messageOf } from "../util/errors";
import { consoleLog } from "./console-log";
import { refuseOverridingFiles, variablesFor, waysToConnect, withVariables } from "./environment";
import { scratchFile } from "./scratch-file";
import { readServerSettings } from "./server-flags";

export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

export function throwawayOptions(flags: Command): EmulatorOptions {
  // The variables that configure a lasting server must not make this one share its ports or its data.
  const settings = readServerSettings(flags, (inherited) => {
    const ports = Object.keys(inherited).filter((name) => name.endsWith("Port"));
    return {
      port: "0",
      inMemory: true,
      host: undefined,
      ...Object.fromEntries(ports.map((name) => [name, "0"])),
    };
  });
  refuseOverridingFiles(PROTOCOLS.filter((protocol) => partOf(protocol, settings.options)));
  return { ...settings.options, log: consoleLog({ ...settings, silent: !settings.verbose }, process.stderr) };
}

/** `info` is for a worker, which has credentials of its own. */
export function environmentFor(server: Server, info = protocolInfoOf(server.main, true)): NodeJS.ProcessEnv {
  const { origin, token, certificate } = server;
  const certificateFile = certificate && scratchFile("certificate.pem", certificate.pem);
  return withVariables(process.env, {
    ...variablesFor(waysToConnect(info, origin), origin),
    QUEUESTONE_URL: origin,
    QUEUESTONE_TOKEN: token?.value,
    ...(certificateFile && {
      QUEUESTONE_CA_FILE: certificateFile,
      NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? certificateFile,
    }),
  });
}

export function whyNotRun(command: string, error: unknown): string {
  return `cannot run "${command}": ${codeOf(error) === "ENOENT" ? "there is no such command" : messageOf(error)}`;
}
