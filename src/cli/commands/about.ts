import { partOf, PROTOCOLS } from "../../protocols/parts";
import { plural } from "../../util/plural";
import { printableLines, tableOf } from "../output";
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
  const [all, errors] = await Promise.all([
    transport.call("getFaultChoices", {}),
    transport.call("listErrors", {}),
  ]);
  const errorsOf = (protocol: string): string[] =>
    errors.filter((error) => error.protocol === protocol).map(({ code, status }) => `${code} (${status})`);
  const choices = all.filter(({ protocol }) => protocol === (location.protocol ?? protocol));
  const paragraphs = choices.map(
    ({ protocol, operations }) =>
      `${protocol}\n  --operation: ${operations.join(", ")}\n  --error: ${errorsOf(protocol).join(", ")}`,
  );
  show(choices, () => printableLines(paragraphs.join("\n\n")));
}

export async function expiries({ transport, show }: Session, duration: string | undefined): Promise<void> {
  const due = await transport.call("getExpiries", { duration });
  const rows = tableOf(due.queues, { QUEUE: ({ name }) => name, MESSAGES: ({ count }) => count });
  show(due, () => `${plural(due.total, "message")} would expire.\n${rows}`.trimEnd());
}
