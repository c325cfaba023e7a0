import { MINUTE } from "../../support/units";
import type { Dialect } from "../dialect";
import { invalid } from "../errors";
import { checkAt, readDuration } from "../input";
import type { FaultInfo, FaultRule } from "../types";
import { type Scope, shelfFor } from "./scope";

const MAX_LATENCY_MS = 5 * MINUTE;

/** A rule that could never fire is refused, because a test that relies on it would pass without a fault. */
export function addFault(scope: Scope, rule: FaultRule): FaultInfo {
  const { operation, error, duplicate, reorder } = rule;
  const endings = [error, rule.reset, rule.dropResponse].filter(Boolean).length;
  const isAboutRequest = endings > 0 || readDuration(rule.latency, "latency", MAX_LATENCY_MS) !== undefined;
  const isAboutDelivery = Boolean(duplicate || reorder);
  if (!isAboutRequest && !isAboutDelivery)
    throw invalid("", "A rule needs one of error, latency, reset, dropResponse, duplicate or reorder.");
  if (endings > 1) throw invalid("", "A rule can have only one of error, reset and dropResponse.");
  if (isAboutRequest && isAboutDelivery) throw invalid("", "duplicate and reorder need a rule of their own.");
  if (isAboutDelivery && rule.queue?.endsWith(".fifo"))
    throw invalid("queue", "a FIFO queue neither duplicates nor reorders.");
  if (rule.attempts !== undefined && rule.calls !== undefined)
    throw invalid("", "A rule can have attempts or calls, not both.");
  if (rule.seed !== undefined && rule.probability === undefined)
    throw invalid("seed", "it needs a probability.");

  let dialects =
    rule.protocol || rule.account !== undefined ? [shelfFor(scope, rule).dialect] : scope.dialects;
  if (operation !== undefined) {
    dialects = offering(dialects, "operation", operation, (dialect) =>
      isAboutDelivery ? [dialect.receiveOperation] : dialect.operations,
    );
  }
  if (error !== undefined)
    dialects = offering(dialects, "error", error, (dialect) => Object.keys(dialect.errors));
  if (rule.queue !== undefined) dialects = ableToHave(dialects, rule.queue);
  const isNarrowed = dialects.length < scope.dialects.length;
  const causesRetry = error === undefined ? endings > 0 : dialects[0]!.errors[error]![0] >= 500;
  return scope.realm.faults.add(
    isNarrowed ? { ...rule, protocol: dialects[0]!.protocol } : rule,
    causesRetry,
  );
}

/** What a rule may name, for tools that offer a choice. */
export function getFaultChoices({
  dialects,
}: Scope): (Pick<Dialect, "protocol" | "operations"> & { errorCodes: string[] })[] {
  return dialects.map(({ protocol, operations, errors }) => ({
    protocol,
    operations,
    errorCodes: Object.keys(errors),
  }));
}

function ableToHave(dialects: Dialect[], queue: string): Dialect[] {
  let refusal: unknown;
  const found = dialects.filter((dialect) => {
    try {
      checkAt("queue", () => dialect.checkQueueName(queue));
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
  dialects: Dialect[],
  place: string,
  name: string,
  namesOf: (dialect: Dialect) => string[],
): Dialect[] {
  const found = dialects.filter((dialect) => namesOf(dialect).includes(name));
  if (found.length > 0) return found;
  throw invalid(place, `"${name}" is not one of ${[...new Set(dialects.flatMap(namesOf))].join(", ")}.`);
}
