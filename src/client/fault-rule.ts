// A fault rule as the compiler checks it, with the names from each protocol's tables.
import type { AnyProtocol, ProtocolName } from "../protocols/parts";
import type { FaultRule as ApiRule } from "../kit/faults/schemas";
import type { Duration } from "../util/duration";

export type FaultOperation = NonNullable<AnyProtocol["faultNames"]["operation"]>;
export type FaultError = NonNullable<AnyProtocol["faultNames"]["error"]>;

/** A literal must be a known name. A plain `string`, as from a table of cases, is left to the server to check. */
type KnownName<Given, Known> = string extends Given ? Given : Given extends Known ? Given : Known;

export interface FaultRule<
  Operation extends string = FaultOperation,
  Code extends string = FaultError,
  Name extends string = ProtocolName,
> extends Omit<ApiRule, "protocol" | "operation" | "error" | "latency" | "during"> {
  protocol?: KnownName<Name, ProtocolName>;
  operation?: KnownName<Operation, FaultOperation>;
  /** Answers with this error code and does nothing else. */
  error?: KnownName<Code, FaultError>;
  /** Waits this long in real time first. It can go with `error`, `reset` or `dropResponse`. */
  latency?: Duration;
  /** Ends the rule after this much message time, counted with `after` from its first hit. */
  during?: Duration;
}
