import { PROTOCOLS, wholeOf, MAIN, type ProtocolName } from "../protocols/parts";
import type { Sandbox } from "../sandbox/sandbox";
import type { ServerInfo, SandboxInfo, WorkerInfo } from "./schemas";
import { VERSION } from "../util/version";
import { Kit } from "../kit/kit";
import { queueUrl } from "../kit/queues/url";
import type { QueueInput, Scope } from "../kit/scope";
import type { StartedWorker } from "../kit/workers/pool";

export function getInfo({ sandbox, kit, enabled, strict, origin }: Scope, withSecrets: boolean): ServerInfo {
  const protocols = enabled.map(({ protocol }) => {
    const binding = sandbox.bindings.get(protocol.name)!;
    const { snippets, namingHint } = protocol.connecting(binding.info(false), { origin });
    const sendFields = protocol.sendFlags.map(({ spelling }) => fieldOf(spelling));
    const name = protocol.name as ProtocolName;
    const { title, lacksStatus } = protocol;
    return { name, title, accounts: binding.accounts(), snippets, sendFields, namingHint, lacksStatus };
  });
  return {
    version: VERSION,
    name: sandbox.name,
    strict,
    defaultWaitMs: kit.defaultWaitMs,
    protocols,
    ...protocolInfoOf(sandbox, withSecrets),
  };
}

/** For "--deduplication-id <id>", it is "deduplicationId". */
function fieldOf(spelling: string): string {
  return /\w[\w-]*/.exec(spelling)![0].replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
}

export function getQueueUrl({ sandbox, origin }: Scope, input: QueueInput): { url: string } {
  return { url: queueUrl({ origin, sandbox, info: protocolInfoOf(sandbox, false) }, input) };
}

export function getSandboxNames({ sandboxes }: Scope): Record<string, string> {
  return Object.fromEntries([...sandboxes.byId].flatMap(([id, { name }]) => (name ? [[id, name]] : [])));
}

/** The only time that a sandbox's keys are given out. */
export async function createSandbox(scope: Scope, { name = "" }: { name?: string }): Promise<SandboxInfo> {
  const sandbox = await scope.sandboxes.createSandbox(name);
  const info = getInfo({ ...scope, sandbox, kit: Kit.of(sandbox) }, true);
  return { ...info, id: sandbox.id!, connectionString: connectionStringOf(info, scope) };
}

export function describeWorker(
  scope: Pick<Scope, "origin">,
  { worker: { id, name }, access }: StartedWorker,
): WorkerInfo {
  const info = wholeOf<ProtocolInfo>(
    PROTOCOLS.map((protocol) => [protocol, access.get(protocol.name)?.info]),
  );
  return { ...info, id, name, connectionString: connectionStringOf(info, scope) };
}

function connectionStringOf(info: ProtocolInfo, { origin }: Pick<Scope, "origin">): string {
  return (MAIN.handle(info, { origin }) as { connectionString: string }).connectionString;
}

export async function deleteSandbox({ sandboxes }: Scope, { id }: { id: string }): Promise<void> {
  sandboxes.find(id);
  await sandboxes.deleteSandbox(id);
}

export type ProtocolInfo = Omit<ServerInfo, "version" | "strict" | "defaultWaitMs" | "protocols">;

export function protocolInfoOf({ bindings }: Sandbox, withSecrets: boolean): ProtocolInfo {
  return wholeOf(PROTOCOLS.map((protocol) => [protocol, bindings.get(protocol.name)?.info(withSecrets)]));
}
