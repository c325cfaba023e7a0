import type { Command } from "commander";
import { partOf, PROTOCOLS } from "../../protocols/parts";
import { printable } from "../../util/log";
import { addClientCommand } from "../client-command";
import { printableLines } from "../output";

export function addTo(program: Command): void {
  addClientCommand(
    program,
    "info",
    "show the version, the protocols and how to connect",
    async ({ transport, origin, show }) => {
      const server = await transport.call("getInfo", {});
      const lines = PROTOCOLS.flatMap((protocol) => {
        const part = partOf(protocol, server);
        if (!part) return `${protocol.title} is off. --${protocol.name}-port turns it on.`;
        const { readyLine, banner } = protocol.connecting(part, { origin });
        return [readyLine, ...banner];
      });
      const heading = `Queuestone ${server.version}${server.strict ? ", strict" : ""}`;
      const name = server.name ? [`Name: ${printable(server.name)}`] : [];
      show(server, () => printableLines([heading, ...name, ...lines, `Dashboard: ${origin}/`].join("\n")));
    },
  );
}
