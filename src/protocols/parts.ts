// Splits the options, the server's info, a handle or a seed into each protocol's part, and joins such parts.
import { ControlError } from "../util/control-error";
import type { Schema } from "../util/schema/schema";
import { LIST } from "./index";
import type { Protocol } from "./protocol";

export const PROTOCOLS: readonly Protocol[] = LIST;
export const MAIN = PROTOCOLS[0]!;

export type AnyProtocol = (typeof LIST)[number];
export type MainProtocol = (typeof LIST)[0];
export type OtherProtocol = Exclude<AnyProtocol, MainProtocol>;
export type ProtocolName = AnyProtocol["name"];

type UnionToIntersection<Union> = (Union extends unknown ? (value: Union) => void : never) extends (
  value: infer All,
) => void
  ? All
  : never;
type FieldKind = "queueFields" | "messageFields" | "shownFields";

export function otherProtocols(): Protocol[] {
  return PROTOCOLS.slice(1);
}

/** Undefined if the protocol is off. */
export function partOf(protocol: Protocol, whole: object): object | undefined {
  if (protocol === MAIN) return whole;
  const part = (whole as Record<string, object | boolean | undefined>)[protocol.name];
  return part === true ? {} : part || undefined;
}

export function wholeOf<Whole>(parts: [Protocol, unknown][]): Whole {
  const placed = parts.map(([protocol, part]) => (protocol === MAIN ? part : { [protocol.name]: part }));
  return Object.assign({}, ...placed) as Whole;
}

/** A field for each protocol but the first, by its name. */
export function byProtocol(schemaOf: (protocol: Protocol) => Schema): never {
  return Object.fromEntries(otherProtocols().map((protocol) => [protocol.name, schemaOf(protocol)])) as never;
}

/** Those of all protocols. Two that share a field's name must share its schema. */
export function allFields<Kind extends FieldKind>(kind: Kind): UnionToIntersection<AnyProtocol[Kind]> {
  return Object.assign({}, ...PROTOCOLS.map((protocol) => protocol[kind])) as never;
}

export function refuseAsOff({ name, title }: Protocol): never {
  const message = `${title} is off. Turn it on with the option ${name}, or with --${name}-port.`;
  throw new ControlError("NotFound", message, { reason: "protocol-off", protocols: [name] });
}
