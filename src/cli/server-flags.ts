import { type Command, Option } from "commander";
import type { EmulatorOptions } from "../options";
import { MAIN, otherProtocols, PROTOCOLS, wholeOf } from "../protocols/parts";
import type { Flag, Flags, Protocol } from "../protocols/protocol";
import { UsageError } from "../util/errors";
import { predecessorsHelp } from "./predecessors";

export interface ServerSettings {
  options: EmulatorOptions;
  silent: boolean;
  verbose: boolean;
  debugFile: string | undefined;
}

export const DEFAULT_LOCATION = ".queuestone";

// prettier-ignore
const COMMON_FLAGS: Flag[] = [
  { spelling: "--host <address>", description: "address to listen on (default: 127.0.0.1)" },
  { spelling: "--port <number>", description: "port to listen on, or 0 for a free one (default: 10001)" },
  { spelling: "--allow-host <name>", description: "also serve requests for this host name; repeatable", repeats: true },
  { spelling: "-l, --location <folder>", description: "where to keep data (default: ./.queuestone)" },
  { spelling: "--in-memory", description: "keep nothing on disk" },
  { spelling: "--fsync", description: "wait for the disk before each answer (the default)" },
  { spelling: "--no-fsync", description: "do not wait for the disk, so that a power cut may lose the last writes" },
  { spelling: "--strict", description: "add the real services' inconveniences, such as blocked names and throttling" },
  { spelling: "--https", description: "serve HTTPS with a self-signed certificate" },
  { spelling: "--cert <file>", description: "serve HTTPS with this PEM certificate or PFX file" },
  { spelling: "--key <file>", description: "the PEM certificate's private key" },
  { spelling: "--pwd <password>", description: "the password of the PFX file or key" },
  { spelling: "--seed <file>", description: "create the missing queues of this JSON or YAML file, and apply its edited settings" },
  { spelling: "--token <token>", description: "what the control API asks for (default: none, unless another credential is private)" },
  { spelling: "-s, --silent", description: "log no requests" },
  { spelling: "--verbose", description: "log every request, not only refused ones" },
  { spelling: "-d, --debug <file>", description: "also log every request to this file" },
];

/** A throwaway server has defaults of its own for these, and passes over their variables. */
const THROWAWAY_DESCRIPTIONS: Record<string, string> = {
  host: "address to listen on (default: 127.0.0.1)",
  port: "port to listen on (default: a free one)",
  location: "where to keep data (default: in memory)",
};

function flagsOf(protocol: Protocol): Flag[] {
  const { name, fullTitle, flags } = protocol;
  return protocol === MAIN
    ? flags
    : [
        { spelling: `--${name}-port <number>`, description: `also serve ${fullTitle}, on this port` },
        ...flags,
      ];
}

export function addServerFlags(command: Command, { isThrowaway = false } = {}): Command {
  for (const { spelling, description, aliasOf, repeats, refusal } of [
    ...COMMON_FLAGS,
    ...PROTOCOLS.flatMap(flagsOf),
  ]) {
    const option = new Option(spelling, description).hideHelp(!description);
    // A "--no-" flag is a switch like any other, so that it is unset until it is given.
    option.negate = false;
    const ownDescription = isThrowaway && THROWAWAY_DESCRIPTIONS[option.name()];
    if (ownDescription) option.description = ownDescription;
    else if (description) option.env(`QUEUESTONE_${option.name().toUpperCase().replaceAll("-", "_")}`);
    if (repeats) option.argParser((value, earlier: string[] = []) => [...earlier, value]);
    if (aliasOf)
      command.on(`option:${option.name()}`, (value = true) =>
        command.setOptionValueWithSource(aliasOf, value, "cli"),
      );
    if (refusal)
      command.on(`option:${option.name()}`, () => {
        throw new UsageError(refusal);
      });
    command.addOption(option);
  }
  // These are for a program that starts the server, so no variable sets them.
  if (!isThrowaway)
    command
      .option("--print-url", "once it serves, print its URL; all else goes to standard error")
      .option(
        "--stop-with-stdin",
        "stop when standard input closes, as it does when the parent process dies",
      );
  return command.addHelpText("after", predecessorsHelp());
}

/** `overrides` come before the environment, and after what was typed. */
export function readServerSettings(
  command: Command,
  overrides: (flags: Flags) => Flags = () => ({}),
): ServerSettings {
  const { typed, inherited } = splitBySource(command);
  if (typed.inMemory && typed.location !== undefined)
    throw new UsageError("--in-memory keeps nothing on disk, so it cannot go with --location.");
  const flags = { ...inherited, ...overrides(inherited), ...typed };
  const text = (name: string): string | undefined => flags[name] as string | undefined;
  const isOn = (name: string): boolean => flags[name] === true;
  const options: EmulatorOptions = {
    host: text("host"),
    port: readPort("--port", text("port")) ?? 10001,
    allowHosts: String(flags.allowHost ?? "").match(/[^,\s]+/g) ?? [],
    location:
      isOn("inMemory") && typed.location === undefined ? undefined : (text("location") ?? DEFAULT_LOCATION),
    fsync: typed.fsync === true || (flags.fsync !== false && !isOn("noFsync")),
    strict: isOn("strict"),
    https: isOn("https"),
    cert: text("cert"),
    key: text("key"),
    password: text("pwd"),
    seed: text("seed"),
    token: text("token"),
    ...MAIN.readFlags(flags, process.env),
    ...wholeOf<object>(otherProtocols().map((protocol) => [protocol, readProtocol(protocol, flags)])),
  };
  return { options, silent: isOn("silent"), verbose: isOn("verbose"), debugFile: text("debug") };
}

function splitBySource(command: Command): { typed: Flags; inherited: Flags } {
  const typed: Flags = {};
  const inherited: Flags = {};
  for (const option of command.options) {
    const name = option.attributeName();
    const source = command.getOptionValueSource(name);
    const value = command.getOptionValue(name) as Flags[string];
    const variable = process.env[option.envVar ?? ""];
    if (source === "cli") typed[name] = value;
    // Kubernetes sets QUEUESTONE_PORT=tcp://... in every pod near a service named queuestone.
    else if (variable && !variable.startsWith("tcp://"))
      inherited[name] = option.required ? value : readSwitch(option.envVar!, variable);
  }
  return { typed, inherited };
}

/** Commander takes any value for true. */
function readSwitch(variable: string, value: string): boolean {
  if (/^(1|true|yes|on|basic)$/i.test(value)) return true;
  if (/^(0|false|no|off)$/i.test(value)) return false;
  throw new UsageError(`${variable} must be true or false, not "${value}".`);
}

function readProtocol(protocol: Protocol, flags: Flags): object | undefined {
  const portFlag = `--${protocol.name}-port`;
  const port = readPort(portFlag, flags[`${protocol.name}Port`] as string | undefined);
  if (port !== undefined) return { port, ...protocol.readFlags(flags, process.env) };
  const stray = protocol.flags
    .map(({ spelling }) => new Option(spelling))
    .find((option) => option.attributeName() in flags);
  if (stray) throw new UsageError(`${stray.long} needs ${portFlag}.`);
  return undefined;
}

function readPort(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new UsageError(`${flag} must be a number from 0 to 65535, not "${text}".`);
}
