import { parseAddress } from "../../control/client/address";
import { partOf, PROTOCOLS } from "../../protocols/parts";
import { printable } from "../../support/log";
import { AdvisedError } from "../advised-error";
import { shellWord } from "../output";
import { sandboxUrl } from "./server-url";
import type { Session } from "./session";

export async function list({ transport, origin, show }: Session): Promise<void> {
  const sandboxes = (await transport.call("listSandboxes", {})).map((id) => ({
    id,
    url: sandboxUrl(origin, id),
  }));
  show(
    sandboxes,
    () =>
      sandboxes.map(({ url }) => printable(url)).join("\n") ||
      "No sandboxes. `queuestone sandbox create` makes one.",
  );
}

export async function create({ transport, origin, show }: Session, asVariables = false): Promise<void> {
  const sandbox = await transport.call("createSandbox", {});
  const url = sandboxUrl(origin, sandbox.id);
  const variables = PROTOCOLS.flatMap((protocol) => {
    const part = partOf(protocol, sandbox);
    return part ? Object.entries(protocol.connecting(part, { origin }).env) : [];
  });
  const script = [...variables, ["QUEUESTONE_URL", url]].map(([name, value]) =>
    value === undefined ? `unset ${name}` : `export ${name}=${shellWord(value)}`,
  );
  show({ ...sandbox, url }, () => (asVariables ? script : [url]).map(printable).join("\n"));
}

export async function remove({ transport, show }: Session, idOrUrl: string): Promise<void> {
  const id = idOrUrl.includes("/") ? parseAddress(idOrUrl).sandboxId : idOrUrl;
  if (id === undefined)
    throw new AdvisedError("That URL is not a sandbox's.", ["`queuestone sandbox ls` lists them."]);
  await transport.call("deleteSandbox", { id });
  show({}, () => printable(`Removed ${id}.`));
}
