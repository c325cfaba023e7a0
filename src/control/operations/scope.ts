import type { Hold } from "../../engine/budget";
import type { Namespace } from "../../engine/namespace";
import type { Queue } from "../../engine/queue";
import type { Dialect } from "../dialect";
import { ControlError, invalid } from "../errors";
import type { ControlledRealm } from "../controlled-realm";
import type { Realms } from "../realms";
import type { QueueLocation, SqsInfo } from "../types";

/** The server, as the control side sees it. */
export interface ControlledServer {
  realms: Realms;
  strict: boolean;
  dialects: Dialect[];
  sqsInfo(realm: ControlledRealm, mayHaveSecret: boolean): SqsInfo | undefined;
}

/** What one control operation acts on. */
export interface Scope extends ControlledServer {
  realm: ControlledRealm;
  /** How the caller reaches the server. */
  origin: string;
  /** The memory that the operation holds until it is answered. */
  hold: Hold;
  /** True once nobody is waiting for the answer. */
  isAbandoned(): boolean;
}

export interface QueueInput extends QueueLocation {
  queue: string;
}

/** One account's queues. */
export interface Shelf {
  dialect: Dialect;
  account: string;
  queues: Namespace;
}

export function shelvesOf({ dialects, realm }: Scope): Shelf[] {
  return dialects.flatMap((dialect) =>
    dialect
      .accountsOf(realm)
      .map((account) => ({ dialect, account, queues: dialect.queuesOf(realm.engine, account) })),
  );
}

/** The account that has the queue, or that would get it. */
export function shelfFor(scope: Scope, { queue, protocol, account }: Partial<QueueInput>): Shelf {
  const candidates = shelvesOf(scope).filter(
    (shelf) =>
      shelf.dialect.protocol === (protocol ?? shelf.dialect.protocol) &&
      shelf.account === (account ?? shelf.dialect.accountsOf(scope.realm)[0]),
  );
  const shelf = candidates.find(({ queues }) => queues.named(queue ?? "").length > 0) ?? candidates[0];
  if (shelf) return shelf;
  if (account !== undefined) throw new ControlError("NotFound", `There is no account named "${account}".`);
  throw new ControlError("NotFound", "SQS is off. Turn it on with --sqs-port, or with the option sqs.");
}

export function findQueue(scope: Scope, input: QueueInput): Shelf & { queue: Queue } {
  const shelf = shelfFor(scope, input);
  const queue = shelf.queues.find(input.queue, input.region);
  if (queue) return { ...shelf, queue };
  const regions = shelf.queues.named(input.queue).map(({ region }) => region);
  if (input.region === undefined && regions.length > 0)
    throw invalid(
      "region",
      `there is a queue named "${input.queue}" in ${regions.join(" and in ")}. Name one.`,
    );
  throw new ControlError(
    "NotFound",
    `There is no queue named "${input.queue}"${input.region ? ` in ${input.region}` : ""}.`,
  );
}
