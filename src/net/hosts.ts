import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { shorten } from "../util/log";

/** Nobody can register a name under these, so no page on the web can have one. */
const PRIVATE_NAME = /^[\w-]+$|\.(localhost|internal|local|svc)$/;

/**
 * A page of another site can point its own name at this machine, and the browser then lets it read our answers.
 * This is the rule that keeps it out of whatever has no secret credential.
 */
export class HostRule {
  private lastAllowed: string | undefined;

  /** A name may begin with "*." to stand for all those under it. */
  constructor(private readonly allowed: string[]) {}

  /** Why a request with this Host header is refused, if it is. */
  refusalOf(header: string | undefined): string | undefined {
    if (header === undefined || header === this.lastAllowed) return undefined;
    const name = header.toLowerCase().replace(/\.?(:\d*)?$/, "");
    const fits = (pattern: string): boolean =>
      pattern.startsWith("*.") ? name.endsWith(pattern.slice(1)) : name === pattern;
    if (
      isIP(name.replace(/^\[(.*)\]$/, "$1")) ||
      PRIVATE_NAME.test(name) ||
      this.allowed.some((host) => fits(host.toLowerCase()))
    ) {
      this.lastAllowed = header;
      return undefined;
    }
    const shown = shorten(name, 253);
    return `The host name ${shown} could belong to another site. If it is yours, start the server with --allow-host ${shown}.`;
  }
}

/**
 * Whether a browser may have sent this for a page of another site. A form or an image needs no preflight. An image has
 * no Origin, and over plain HTTP beyond loopback no Sec-Fetch-Site either, so there only the browser's name shows.
 */
export function isFromOtherSite(headers: IncomingHttpHeaders): boolean {
  const { origin, host = "", "sec-fetch-site": site, "user-agent": agent = "" } = headers;
  if (origin !== undefined) return origin.replace(/^https?:\/\//, "").toLowerCase() !== host.toLowerCase();
  return site === undefined ? agent.includes("Gecko") : site.endsWith("-site");
}

/** Whether only this machine can reach a port on `host`. One that does not resolve is left for `listen` to refuse. */
export async function isLoopback(host: string): Promise<boolean> {
  const { lookup } = await import("node:dns/promises");
  const { address } = await lookup(host).catch(() => ({ address: "::1" }));
  return /^(::ffff:)?127\.|^[0:]*:0*1$/.test(address);
}
