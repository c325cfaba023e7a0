// The variables that lead a user's program to the emulator, and what could lead it elsewhere all the same.
import fs from "node:fs";
import type { ProtocolInfo } from "../api/server-info";
import { partOf, PROTOCOLS } from "../protocols/parts";
import type { ConnectionGuide, Protocol } from "../protocols/protocol";
import { messageOf, UsageError } from "../util/errors";

type Variables = ConnectionGuide["env"];

const LOOPBACK = ["127.0.0.1", "localhost", "::1"];

/** An undefined value removes a variable. */
export function variablesFor(ways: ConnectionGuide[], origin: string): Variables {
  const variables = Object.fromEntries(ways.flatMap(({ env }) => Object.entries(env)));
  // Programs differ in which of the two they read first.
  const { NO_PROXY: upper, no_proxy: lower } = process.env;
  return {
    ...variables,
    NO_PROXY: withOurHosts(upper || lower, origin),
    no_proxy: withOurHosts(lower || upper, origin),
  };
}

function withOurHosts(list: string | undefined, origin: string): string {
  // Many programs take it for "all hosts" only when it stands alone.
  if (list?.trim() === "*") return "*";
  const host = new URL(origin).hostname.replace(/^\[|\]$/g, "");
  return [...new Set([...(list?.match(/[^,\s]+/g) ?? []), ...LOOPBACK, host])].join();
}

/** Windows ignores case in names, and of two spellings a child would get only one. */
export function withVariables(inherited: Variables, ours: Variables, platform = process.platform): Variables {
  const fold = (name: string): string => (platform === "win32" ? name.toUpperCase() : name);
  const replaced = new Set(Object.keys(ours).map(fold));
  const kept = Object.entries(inherited).filter(([name]) => !replaced.has(fold(name)));
  return { ...Object.fromEntries(kept), ...ours };
}

export function refuseOverridingFiles(protocols: Protocol[]): void {
  for (const { title, overridingFiles = {} } of protocols) {
    for (const [file, findSetting] of Object.entries(overridingFiles)) {
      const setting = fs.existsSync(file) && settingIn(file, findSetting);
      if (setting)
        throw new UsageError(
          `${file} sets "${setting}", and some ${title} clients prefer that file to the variables that lead them ` +
            "to the emulator. They could reach the real service. Take the setting out, or move the file.",
        );
    }
  }
}

function settingIn(file: string, findSetting: (text: string) => string | undefined): string | undefined {
  try {
    return findSetting(new TextDecoder().decode(fs.readFileSync(file)));
  } catch (error) {
    // A parser's message quotes the file, which holds a token.
    const cause = error instanceof SyntaxError ? "its syntax is wrong." : messageOf(error);
    throw new UsageError(`Cannot tell whether ${file} leads to the real service: ${cause}`);
  }
}

/** For each protocol that is on. */
export function waysToConnect(info: ProtocolInfo, origin: string): ConnectionGuide[] {
  return PROTOCOLS.flatMap((protocol) => {
    const part = partOf(protocol, info);
    return part ? protocol.connecting(part, { origin }) : [];
  });
}
