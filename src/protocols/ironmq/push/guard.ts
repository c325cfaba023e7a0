// Where a push may go.
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import type { Engine } from "../../../engine/engine";
import { isOwnPort } from "../../../net/listen";
import { checkName } from "../input";

type Resolver = (host: string) => Promise<LookupAddress[]>;

export class PushRefusal extends Error {}

/** The guard of each sandbox's engine, for seeds. */
export const GUARDS = new WeakMap<Engine, PushGuard>();

const LOOPBACK = blockOf(["127.0.0.0/8", "::1"]);
/** Connecting to one of these reaches this machine. */
const UNSPECIFIED = blockOf(["0.0.0.0/8", "::"]);
/** Where clouds hand out credentials. A name is not enough to allow one. */
const LINK_LOCAL = blockOf(["169.254.0.0/16", "fe80::/10", "fd00:ec2::254"]);
const LOCAL_NAME = /(^|\.)localhost$/;
const OWN_PORT = "is one of the emulator's own ports. To push to a queue, use ironmq:///QUEUE";

/** Its refusals finish a sentence about the URL, and quote only the host: the rest may be secret. */
export class PushGuard {
  private readonly names: Set<string>;
  private readonly addresses: BlockList;

  constructor(
    allowed: string[],
    private readonly resolve: Resolver = (host) => lookup(host, { all: true }),
  ) {
    this.names = new Set(allowed.filter((host) => !isIP(host)).map((name) => name.toLowerCase()));
    this.addresses = blockOf(allowed.filter((host) => isIP(host)));
  }

  /** All that can be told without asking DNS. */
  refusalOf(text: string): string | undefined {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.protocol !== "http:" && url?.protocol !== "https:")
      return "must be an http or https URL, or ironmq:///QUEUE";
    const host = hostOf(url);
    if (isIP(host)) return this.refusalOfAddress(host, url);
    if (LOCAL_NAME.test(host)) return isOwnPort(portOf(url)) ? OWN_PORT : undefined;
    return this.names.has(host) ? undefined : needsFlag(host);
  }

  /** The only addresses that may be connected to for this URL. It throws if there are none. */
  async addressesOf(url: URL): Promise<LookupAddress[]> {
    const refusal = this.refusalOf(url.href);
    if (refusal) throw new PushRefusal(refusal);
    const host = hostOf(url);
    if (isIP(host)) return [{ address: host, family: isIP(host) }];
    const found = await this.resolve(LOCAL_NAME.test(host) && !this.names.has(host) ? "localhost" : host);
    const refusals = found.map(({ address }) => this.refusalOfAddress(address, url));
    const allowed = found.filter((_, index) => !refusals[index]);
    if (allowed.length === 0) throw new PushRefusal(refusals[0] ?? "has no address");
    return allowed;
  }

  private refusalOfAddress(address: string, url: URL): string | undefined {
    if (isOwnPort(portOf(url)) && isThisMachine(address)) return OWN_PORT;
    const isNamed = this.names.has(hostOf(url)) && !has(LINK_LOCAL, address);
    return isNamed || has(LOOPBACK, address) || has(this.addresses, address) ? undefined : needsFlag(address);
  }
}

/** Undefined unless it is ironmq:///QUEUE. */
export function queueNamedBy(url: string): string | undefined {
  try {
    const name = decodeURIComponent(/^ironmq:\/\/\/([^/?#]+)$/i.exec(url)?.[1] ?? "");
    checkName(name);
    return name;
  } catch {
    return undefined;
  }
}

function needsFlag(host: string): string {
  return `is on ${host}, which is not loopback. To push to it, start the server with --push-allow ${host}`;
}

function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$|\.$/g, "");
}

function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === "https:" ? 443 : 80));
}

function isThisMachine(address: string): boolean {
  if (has(LOOPBACK, address) || has(UNSPECIFIED, address)) return true;
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map((one) => one.address));
  return has(blockOf(own), address);
}

/** A BlockList also knows an IPv4 address mapped into IPv6. */
function blockOf(subnets: string[]): BlockList {
  const block = new BlockList();
  for (const subnet of subnets) {
    const [address = "", bits] = subnet.split("/");
    if (bits) block.addSubnet(address, Number(bits), familyOf(address));
    else block.addAddress(address, familyOf(address));
  }
  return block;
}

function has(block: BlockList, address: string): boolean {
  return block.check(address, familyOf(address));
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
