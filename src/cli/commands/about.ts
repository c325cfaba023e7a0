import { partOf, PROTOCOLS } from "../../protocols/parts";
import { printableLines } from "../output";
import { checkLocation, type Session } from "./session";

export async function info({ transport, origin, show }: Session): Promise<void> {
  const server = await transport.call("getInfo", {});
  const lines = PROTOCOLS.flatMap((protocol) => {
    const part = partOf(protocol, server);
    if (!part) return `${protocol.title} is off. --${protocol.name}-port turns it on.`;
    const { readyLine, banner } = protocol.connecting(part, { origin });
    return [readyLine, ...banner];
  });
  const heading = `Queuestone ${server.version}${server.strict ? ", strict" : ""}`;
  show(server, () => printableLines([heading, ...lines, `Dashboard: ${origin}/`].join("\n")));
}

export async function faultChoices(session: Session): Promise<void> {
  const { transport, location, show } = session;
  await checkLocation(session);
  const all = await transport.call("getFaultChoices", {});
  const choices = all.filter(({ protocol }) => protocol === (location.protocol ?? protocol));
  const paragraphs = choices.map(
    ({ protocol, operations, errorCodes }) =>
      `${protocol}\n  --operation: ${operations.join(", ")}\n  --error: ${errorCodes.join(", ")}`,
  );
  show(choices, () => printableLines(paragraphs.join("\n\n")));
}
