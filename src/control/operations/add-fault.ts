import { MINUTE } from "../../support/units";
import type { Dialect } from "../../protocols/dialect";
import { invalid } from "../../shapes/errors";
import { checkAt, readDuration } from "../../shapes/checks";
import type { FaultInfo, FaultRule } from "../../shapes/requests";
import { accountFor, type Scope, type Served } from "./scope";

const MAX_LATENCY_MS = 5 * MINUTE;

/** A rule that could never fire is refused, because a test that relies on it would pass without a fault. */
export function addFault(scope: Scope, rule: FaultRule): FaultInfo {
  const { operation, queue, error, duplicate, reorder, partial } = rule;
  const endings = [error, rule.reset, rule.dropResponse, partial].filter(Boolean).length;
  const isAboutRequest = endings > 0 || readDuration(rule.latency, "latency", MAX_LATENCY_MS) !== undefined;
  const isAboutDelivery = Boolean(duplicate || reorder);
  if (!isAboutRequest && !isAboutDelivery)
    throw invalid(
      "",
      "A rule needs one of error, latency, reset, dropResponse, partial, duplicate or reorder.",
    );
  if (endings > 1) throw invalid("", "A rule can have only one of error, reset, dropResponse and partial.");
  if (isAboutRequest && isAboutDelivery) throw invalid("", "duplicate and reorder need a rule of their own.");
  if (rule.attempts !== undefined && rule.calls !== undefined)
    throw invalid("", "A rule can have attempts or calls, not both.");
  if (rule.seed !== undefined && rule.probability === undefined)
    throw invalid("seed", "it needs a probability.");
  if (rule.text === "") throw invalid("text", "it must not be empty.");
  if (readDuration(rule.during, "during") === 0) throw invalid("during", "it must be longer than 0s.");

  let served: Served[] =
    rule.protocol || rule.account !== undefined ? [accountFor(scope, rule)] : scope.served;
  const narrow = (check: (dialect: Dialect) => void): void => void (served = passing(served, check));
  const operationsOf = ({
    operations,
    receiveOperations,
    batchOperations = [],
    messageOperations,
  }: Dialect): string[] =>
    partial
      ? batchOperations
      : isAboutDelivery
        ? receiveOperations
        : (rule.text && messageOperations) || operations;
  narrow((dialect) => {
    if (operationsOf(dialect).length === 0) throw invalid("partial", "this service has no batches.");
  });
  if (operation !== undefined) served = offering(served, "operation", operation, operationsOf);
  if (error !== undefined)
    served = offering(served, "error", error, (dialect) => Object.keys(dialect.errors));
  if (queue !== undefined) narrow((dialect) => checkAt("queue", () => dialect.checkQueueName(queue)));
  if (isAboutDelivery) {
    narrow((dialect) => {
      const reason = dialect.whyNeverOutOfOrder?.(queue);
      if (reason) throw invalid("queue", reason);
    });
  }
  const protocols = served.map(({ protocol }) => protocol.name);
  const causesRetry =
    error === undefined ? endings > 0 && !partial : served[0]!.dialect.errors[error]![0] >= 500;
  const isForOne = served.length === 1 && scope.served.length > 1;
  return scope.realm.faults.add(isForOne ? { ...rule, protocol: protocols[0] } : rule, {
    protocols,
    causesRetry,
  });
}

/** What a rule may name, for tools that offer a choice. */
export function getFaultChoices({
  served,
}: Scope): { protocol: string; operations: string[]; errorCodes: string[] }[] {
  return served.map(({ protocol, dialect: { operations, errors } }) => ({
    protocol: protocol.name,
    operations,
    errorCodes: Object.keys(errors),
  }));
}

/** If none passes, the first refusal is thrown. */
function passing(served: Served[], check: (dialect: Dialect) => void): Served[] {
  let refusal: unknown;
  const found = served.filter(({ dialect }) => {
    try {
      check(dialect);
      return true;
    } catch (error) {
      refusal ??= error;
      return false;
    }
  });
  if (found.length === 0) throw refusal;
  return found;
}

function offering(
  served: Served[],
  place: string,
  name: string,
  namesOf: (dialect: Dialect) => string[],
): Served[] {
  const found = served.filter(({ dialect }) => namesOf(dialect).includes(name));
  if (found.length > 0) return found;
  const names = new Set(served.flatMap(({ dialect }) => namesOf(dialect)));
  throw invalid(place, `"${name}" is not one of ${[...names].join(", ")}.`);
}
