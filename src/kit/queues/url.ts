// The URL by which a service's own SDK knows a queue.
import { MAIN, partOf, PROTOCOLS, refuseAsOff } from "../../protocols/parts";
import type { Endpoint, Protocol } from "../../protocols/protocol";
import type { Sandbox } from "../../sandbox/sandbox";
import { invalid } from "../../util/control-error";
import { ambiguousProtocol, type QueueInput } from "../scope";

export interface UrlSource extends Endpoint {
  /** Each protocol's info, and its part of the options of `connect`. */
  info: object;
  given?: object;
  /** Missing where the server is in another process, and so cannot be asked at once. */
  sandbox?: Sandbox;
}

/** The queue need not exist. */
export function queueUrl(source: UrlSource, input: QueueInput): string {
  const protocol = protocolMeant(input, source.sandbox);
  const info = partOf(protocol, source.info) ?? refuseAsOff(protocol);
  if (!protocol.queueUrl) throw invalid("", `${protocol.title} has no URL for a queue. Use its name.`);
  return protocol.queueUrl(input, info, source, partOf(protocol, source.given ?? {}));
}

/** The one that is named, or else the first that has the queue, or else the first that could. */
function protocolMeant({ queue, protocol, account, region }: QueueInput, sandbox?: Sandbox): Protocol {
  const accountsIn = ({ name }: Protocol): string[] => sandbox?.bindings.get(name)?.accounts() ?? [];
  const namespaces = sandbox?.engine.queuesNamed(queue).map(({ record }) => record.namespace) ?? [];
  const candidates = PROTOCOLS.filter(({ name, queueFields }) =>
    protocol === undefined ? region === undefined || "region" in queueFields : name === protocol,
  );
  if (candidates.length === 0) throw invalid("protocol", `there is none named "${protocol}".`);
  const owners = candidates.filter((one) =>
    namespaces.includes(`${one.name}/${account ?? accountsIn(one)[0]}`),
  );
  if (owners.length > 1 && owners[0] !== MAIN) throw ambiguousProtocol(queue, owners);
  return owners[0] ?? candidates.find((one) => accountsIn(one).includes(account ?? "")) ?? candidates[0]!;
}
