import { waysToConnect, refuseOverridingFiles, variablesFor } from "../environment";
import type { Command } from "commander";
import { parseAddress } from "../../client/address";
import { PROTOCOLS } from "../../protocols/parts";
import { printable } from "../../util/log";
import { AdvisedError } from "../advised-error";
import { type CommandArguments, addClientCommand } from "../client-command";
import { shellWord } from "../output";
import { sandboxUrl } from "../server-url";
import type { Session } from "../session";

export function addTo(program: Command): void {
  const group = program.command("sandbox").description("list, create or remove sandboxes");
  const onServer = { leavesSandbox: true };
  addClientCommand(group, "ls", "list their URLs and names (the default)", list, onServer);
  addClientCommand(group, "create", "create one, and print its URL for --url", create, onServer)
    .option("--name <text>", "what the dashboard and `ls` call it")
    .option("--env", "print the variables that SDKs read, for a POSIX shell's eval");
  addClientCommand(group, "rm <id-or-url>", "remove one, and all that it holds", remove, onServer);
}

async function list({ transport, origin, show }: Session): Promise<void> {
  const ids = await transport.call("listSandboxes", {});
  const names = await transport.call("getSandboxNames", {});
  const sandboxes = ids.map((id) => ({
    id,
    name: names[id],
    url: sandboxUrl(origin, id),
  }));
  show(
    sandboxes,
    () =>
      sandboxes.map(({ url, name }) => (name ? [url, name] : [url]).map(printable).join("\t")).join("\n") ||
      "No sandboxes. `queuestone sandbox create` makes one.",
  );
}

async function create(
  { transport, origin, show }: Session,
  _: CommandArguments,
  { env: asVariables, name }: { env?: boolean; name?: string },
): Promise<void> {
  if (asVariables) {
    const { protocols } = await transport.call("getInfo", {});
    refuseOverridingFiles(PROTOCOLS.filter((one) => protocols.some((enabled) => enabled.name === one.name)));
  }
  const sandbox = await transport.call("createSandbox", { name });
  const url = sandboxUrl(origin, sandbox.id);
  const script = Object.entries<string | undefined>({
    ...variablesFor(waysToConnect(sandbox, origin), origin),
    QUEUESTONE_URL: url,
  }).map(([key, value]) => (value === undefined ? `unset ${key}` : `export ${key}=${shellWord(value)}`));
  show({ ...sandbox, url }, () => (asVariables ? script : [url]).map(printable).join("\n"));
}

async function remove({ transport, say }: Session, [idOrUrl]: CommandArguments): Promise<void> {
  const id = idOrUrl.includes("/") ? parseAddress(idOrUrl).sandboxId : idOrUrl;
  if (id === undefined)
    throw new AdvisedError("That URL is not a sandbox's.", ["`queuestone sandbox ls` lists them."]);
  await transport.call("deleteSandbox", { id });
  say({}, `Removed ${id}.`);
}
