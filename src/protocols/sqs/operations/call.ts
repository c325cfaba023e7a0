import type { Engine } from "../../../engine/engine";
import type { HttpExchange } from "../../../net/exchange";
import { rememberingLast } from "../../../util/remember-last";
import { invalidValue, SQS_ERRORS, SqsError } from "../errors";
import type { SqsParameters } from "../input";
import { accountIdOf, DEFAULT_REGION, MAX_VISIBILITY_SECONDS, type SqsQueue, type SqsQueues } from "../model";

/** An authorized request, as an operation sees it. */
export interface SqsCall {
  exchange: HttpExchange;
  engine: Engine;
  queues: SqsQueues;
  input: SqsParameters;
  /** The QueueUrl parameter, or the path if the request was sent to a queue's URL. */
  queueUrl: string | undefined;
  /** How this client reaches the server. */
  origin: string;
  /** From its signature. An unsigned request has none. */
  region: string | undefined;
  strict: boolean;
  /** The X-Amzn-Trace-Id header. */
  traceHeader: string | undefined;
  /** An operation adds the size of each message that it takes or gives, for the bill. */
  payload: { bytes: number };
}

/** An operation's answer, under the JSON protocol's names. A field that is undefined is left out. */
export type SqsResult = Record<string, unknown>;

/** Only the path counts, so a URL works under any of the server's names. AWS takes a bare name too. */
export const splitQueueUrl = rememberingLast((url): { accountId: string | undefined; name: string } => {
  const steps = url
    .replace(/^https?:\/\/[^/]*/, "")
    .split("/", 4)
    .filter(Boolean);
  return { accountId: steps.length > 1 ? steps.slice(0, -1).join("/") : undefined, name: steps.at(-1) ?? "" };
});

export function queueOf(call: SqsCall): SqsQueue {
  const { accountId, name } = splitQueueUrl(call.queueUrl || call.input.required("QueueUrl"));
  return queueNamed(call, name, accountId);
}

export function queueNamed(
  { queues, region }: SqsCall,
  name: string,
  accountId = accountIdOf(queues),
): SqsQueue {
  const isOurs = accountId === accountIdOf(queues);
  const queue = isOurs && (queues.find(name, region) ?? queues.get(name, region ?? DEFAULT_REGION));
  if (queue) return queue;
  const regions = queues.named(name).map((other) => other.region);
  const hint = !isOurs
    ? ` The URL has "${accountId}" where the account id goes: here a queue's path is /${accountIdOf(queues)}/NAME.`
    : regions.length > 0
      ? ` The request is for ${region ?? DEFAULT_REGION}, and a queue of that name exists in ${regions.join(" and ")}.`
      : "";
  throw new SqsError("QueueDoesNotExist", undefined, SQS_ERRORS.QueueDoesNotExist[2] + hint);
}

/** Those that the caller's region has, in order of name. */
export function* queuesInRegion(
  { queues, region = DEFAULT_REGION }: SqsCall,
  prefix?: string,
  from?: string,
): Generator<SqsQueue> {
  for (const queue of queues.list(prefix, from)) if (queues.get(queue.name, region) === queue) yield queue;
}

export function urlOf({ origin, queues }: SqsCall, name: string): string {
  return `${origin}/${accountIdOf(queues)}/${name}`;
}

/** A group id, a deduplication id or a receive-attempt id. */
export function readId(input: SqsParameters, name: string): string | undefined {
  const id = input.text(name);
  if (id === undefined || /^[!-~]{1,128}$/.test(id)) return id;
  throw invalidValue(
    name,
    id,
    `${name} can only include alphanumeric and punctuation characters. 1 to 128 in length.`,
  );
}

export function readVisibilitySeconds(input: SqsParameters): number | undefined {
  const reason = `Must be between 0 and ${MAX_VISIBILITY_SECONDS}.`;
  return input.integer("VisibilityTimeout", 0, MAX_VISIBILITY_SECONDS, reason);
}

export function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

export function mapUnlessEmpty<Value>(
  entries: (readonly [string, Value])[],
): Record<string, Value> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
