import type { Namespace } from "../engine/namespace";
import type { Queue } from "../engine/queue";
import type { KitAdapter } from "../protocols/kit-adapter";
import { allFields, refuseAsOff, PROTOCOLS } from "../protocols/parts";
import type { Protocol } from "../protocols/protocol";
import type { RequestContext } from "../sandbox/request-context";
import type { Sandbox } from "../sandbox/sandbox";
import type { Sandboxes } from "../sandbox/sandboxes";
import { ControlError, invalid, noSuchAccount } from "../util/control-error";
import { Kit } from "./kit";
import type { QueueLocation } from "./queues/schemas";

/** A protocol that is on. */
export interface EnabledProtocol {
  protocol: Protocol;
  adapter: KitAdapter;
}

/** The server, as the control operations see it. */
export interface ControlledServer {
  sandboxes: Sandboxes;
  strict: boolean;
  enabled: EnabledProtocol[];
}

/** What one control operation acts on. */
export interface Scope extends ControlledServer {
  sandbox: Sandbox;
  kit: Kit;
  context: RequestContext;
  /** How the caller reaches the server. */
  origin: string;
  /** Set once the operation is sure to be finished, whatever becomes of the request. */
  isRecorded?: true;
}

export function scopeFor(server: ControlledServer, context: RequestContext, origin: string): Scope {
  return { ...server, sandbox: context.sandbox, kit: Kit.of(context.sandbox), context, origin };
}

export interface QueueInput extends QueueLocation {
  queue: string;
}

export interface Account extends EnabledProtocol {
  name: string;
  /** Whether it is the one that is meant when none is named. */
  isFirst: boolean;
  queues: Namespace;
}

/** Undefined if that protocol is off. A data folder may still have queues of it. */
export function adapterOf({ enabled }: Scope, protocolName: string): KitAdapter | undefined {
  return enabled.find(({ protocol }) => protocol.name === protocolName)?.adapter;
}

export function accountsOf({ enabled, sandbox }: Scope): Account[] {
  return enabled.flatMap((one) =>
    sandbox.bindings
      .get(one.protocol.name)!
      .accounts()
      .map((name, index) => ({
        ...one,
        name,
        isFirst: index === 0,
        queues: one.adapter.queuesOf(sandbox.engine, name),
      })),
  );
}

type AccountInput = { queue?: string; protocol?: string; account?: string };

/** Those that the input may mean: one of each protocol, unless it names the protocol. */
export function candidatesFor(scope: Scope, { protocol, account }: AccountInput): Account[] {
  if (protocol !== undefined && account !== undefined)
    scope.sandbox.bindings.get(protocol)?.openAccount?.(account);
  const candidates = accountsOf(scope).filter(
    (one) =>
      one.protocol.name === (protocol ?? one.protocol.name) &&
      (account === undefined ? one.isFirst : one.name === account),
  );
  if (candidates.length > 0) return candidates;
  if (account !== undefined) throw noSuchAccount(account);
  return refuseAsOff(PROTOCOLS.find(({ name }) => name === protocol)!);
}

/** The account that has the queue, or that would get it. A guess between two could pass a check that should fail. */
export function accountFor(scope: Scope, input: AccountInput): Account {
  const candidates = candidatesFor(scope, input);
  const owners = candidates.filter(({ queues }) => queues.named(input.queue ?? "").length > 0);
  if (owners.length < 2) return owners[0] ?? candidates[0]!;
  throw ambiguousProtocol(
    input.queue,
    owners.map(({ protocol }) => protocol),
  );
}

export function ambiguousProtocol(queue: string | undefined, owners: Protocol[]): ControlError {
  const titles = owners.map(({ title }) => title).join(" and in ");
  const protocols = owners.map(({ name }) => name);
  const names = protocols.join(" or ");
  return invalid("protocol", `there is a queue named "${queue}" in ${titles}. Name one: ${names}.`, {
    reason: "ambiguous-protocol",
    queue,
    protocols,
  });
}

/** For a wait that an empty queue satisfies, and so must not take the first account's for granted. */
export function refuseOtherAccounts(scope: Scope, { queue, protocol, account }: QueueInput): void {
  const owners = accountsOf(scope).filter(
    (one) => one.protocol.name === (protocol ?? one.protocol.name) && one.queues.named(queue).length > 0,
  );
  if (account !== undefined || owners.length < 2) return;
  const names = owners.map(({ name }) => name).join(" and in ");
  throw invalid("account", `there is a queue named "${queue}" in ${names}. Name one.`);
}

export function findQueue(scope: Scope, input: QueueInput): { account: Account; queue: Queue } {
  const account = accountFor(scope, input);
  const queue = account.queues.find(input.queue, input.region);
  if (queue) return { account, queue };
  const regions = account.queues.named(input.queue).map(({ region }) => region);
  if (input.region === undefined && regions.length > 0)
    throw invalid(
      "region",
      `there is a queue named "${input.queue}" in ${regions.join(" and in ")}. Name one.`,
    );
  const where = input.region ? ` in ${input.region}` : "";
  throw new ControlError("NotFound", `There is no queue named "${input.queue}"${where}.`, {
    reason: "no-such-queue",
    queue: input.queue,
  });
}

/** The protocols that have each field. */
const OWNERS = { queue: ownersOf("queueFields"), message: ownersOf("messageFields") };

function ownersOf(kind: "queueFields" | "messageFields"): Map<string, Protocol[]> {
  return new Map(
    Object.keys(allFields(kind)).map((field) => [field, PROTOCOLS.filter((one) => field in one[kind])]),
  );
}

/** Refuses the fields that only other protocols have, which would otherwise be passed over. */
export function refuseOthersFields(
  { protocol }: EnabledProtocol,
  kind: "queue" | "message",
  description: object,
  path: string,
): void {
  for (const field of Object.keys(description)) {
    const owners = OWNERS[kind].get(field);
    if (!owners || owners.includes(protocol)) continue;
    throw invalid(
      `${path}.${field}`,
      `it is for ${owners.map(({ title }) => title).join(" and ")} ${kind}s.`,
    );
  }
}

/** Does `work` when the engine is ready, and settles once all that it did or saw is stored. */
export function whenStored<Result>(
  { context, sandbox }: Scope,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  const unlessStopped = (): Result | Promise<Result> => {
    if (sandbox.closing.isLatched) throw hasStopped();
    return work();
  };
  return context.whenStored(() => context.perform(unlessStopped));
}

export function hasStopped(): ControlError {
  return new ControlError("Unavailable", "The emulator has stopped.");
}

/** For an operation that was waiting when the sandbox was reset or closed. */
export function interruptionOf(sandbox: Sandbox): ControlError {
  return sandbox.closing.isLatched
    ? hasStopped()
    : new ControlError("Conflict", "The emulator was reset before this could finish.");
}
