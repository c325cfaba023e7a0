import { MINUTE } from "../../util/units";
import type { KitAdapter } from "../../protocols/kit-adapter";
import { invalid } from "../../util/control-error";
import { checkAt, readDuration } from "../../util/schema/checks";
import { isAboutDelivery } from "./rules";
import type { FaultInfo, FaultRule } from "./schemas";
import { accountFor, type Scope, type EnabledProtocol } from "../scope";

const MAX_LATENCY_MS = 5 * MINUTE;

/** A rule that could never fire is refused, because a test that relies on it would pass without a fault. */
export function addFault(scope: Scope, rule: FaultRule): FaultInfo {
  const { operation, queue, error, partial } = rule;
  const endings = [error, rule.reset, rule.dropResponse, partial].filter(Boolean).length;
  const isAboutRequest = endings > 0 || readDuration(rule.latency, "latency", MAX_LATENCY_MS) !== undefined;
  const isForReceives = isAboutDelivery(rule);
  if (!isAboutRequest && !isForReceives)
    throw invalid(
      "",
      "A rule needs one of error, latency, reset, dropResponse, partial, duplicate or reorder.",
      { reason: "invalid-rule" },
    );
  if (endings > 1)
    throw invalid("", "A rule can have only one of error, reset, dropResponse and partial.", {
      reason: "invalid-rule",
    });
  if (isAboutRequest && isForReceives) throw invalid("", "duplicate and reorder need a rule of their own.");
  if (rule.attempts !== undefined && rule.calls !== undefined)
    throw invalid("", "A rule can have attempts or calls, not both.", { reason: "invalid-rule" });
  if (rule.seed !== undefined && rule.probability === undefined)
    throw invalid("seed", "it needs a probability.");
  if (rule.text === "") throw invalid("text", "it must not be empty.");
  if (readDuration(rule.during, "during") === 0) throw invalid("during", "it must be longer than 0s.");

  let enabled: EnabledProtocol[] =
    rule.protocol || rule.account !== undefined ? [accountFor(scope, rule)] : scope.enabled;
  const narrow = (check: (adapter: KitAdapter) => void): void => void (enabled = passing(enabled, check));
  const operationsOf = ({
    operations,
    receiveOperations,
    batchOperations = [],
    messageOperations,
  }: KitAdapter): string[] =>
    partial
      ? batchOperations
      : isForReceives
        ? receiveOperations
        : (rule.text && messageOperations) || operations;
  narrow((adapter) => {
    if (operationsOf(adapter).length === 0) throw invalid("partial", "this service has no batches.");
  });
  if (operation !== undefined) enabled = offering(enabled, "operation", operation, operationsOf);
  if (error !== undefined)
    enabled = offering(enabled, "error", error, (adapter) => Object.keys(adapter.errors));
  if (queue !== undefined) narrow((adapter) => checkAt("queue", () => adapter.checkQueueName(queue)));
  if (isForReceives) {
    narrow((adapter) => {
      const reason = adapter.whyNeverOutOfOrder?.(queue);
      if (reason) throw invalid("queue", reason);
    });
  }
  const protocols = enabled.map(({ protocol }) => protocol.name);
  const isForOne = enabled.length === 1 && scope.enabled.length > 1;
  return scope.kit.faults.add(isForOne ? { ...rule, protocol: protocols[0] } : rule, protocols);
}

/** What a rule may name, for tools that offer a choice. */
export function getFaultChoices({
  enabled,
}: Scope): { protocol: string; operations: string[]; errorCodes: string[] }[] {
  return enabled.map(({ protocol, adapter: { operations, errors } }) => ({
    protocol: protocol.name,
    operations,
    errorCodes: Object.keys(errors),
  }));
}

/** If none passes, the first refusal is thrown. */
function passing(enabled: EnabledProtocol[], check: (adapter: KitAdapter) => void): EnabledProtocol[] {
  let refusal: unknown;
  const found = enabled.filter(({ adapter }) => {
    try {
      check(adapter);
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
  enabled: EnabledProtocol[],
  place: string,
  name: string,
  namesOf: (adapter: KitAdapter) => string[],
): EnabledProtocol[] {
  const found = enabled.filter(({ adapter }) => namesOf(adapter).includes(name));
  if (found.length > 0) return found;
  const names = new Set(enabled.flatMap(({ adapter }) => namesOf(adapter)));
  throw invalid(place, `"${name}" is not one of ${[...names].join(", ")}.`);
}

export function listErrors({ enabled }: Scope): { protocol: string; code: string; status: number }[] {
  return enabled.flatMap(({ protocol, adapter }) =>
    Object.entries(adapter.errors).map(([code, [status]]) => ({ protocol: protocol.name, code, status })),
  );
}
