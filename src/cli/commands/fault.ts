import type { Command } from "commander";
import type { FaultInfo, FaultRule } from "../../kit/faults/schemas";
import { describeEffect, describeExtent } from "../../kit/faults/wording";
import { type CommandArguments, addClientCommand, withAccountOptions } from "../client-command";
import { countFromZero, wholeNumber } from "../options";
import { table, printableLines } from "../output";
import { type Session, checkLocation } from "../session";

export function addTo(program: Command): void {
  const group = program.command("fault").description("list, add or remove fault rules");
  addClientCommand(
    group,
    "ls",
    "list the rules, with their hits (the default)",
    async ({ emulator, show }) => {
      const faults = await emulator.faults.list();
      show(faults, () => (faults.length > 0 ? faultTable(faults) : "No fault rules."));
    },
  );
  withAccountOptions(addClientCommand(group, "add", "add a rule", addFault))
    .option("--operation <name>", "only this operation, such as PutMessage")
    .option("--queue <name>", "only this queue")
    .option("--text <text>", "only requests about a message that contains this")
    .option("--error <code>", "answer with this error, such as ServerBusy")
    .option("--latency <duration>", "wait first")
    .option("--reset", "cut the connection before the operation")
    .option("--drop-response", "cut the connection after it")
    .option("--duplicate", "deliver messages twice")
    .option("--reorder", "deliver newer messages first")
    .option("--partial", "fail part of a batch")
    .option("--after <count>", "spare this many requests first", countFromZero)
    .option(
      "--during <duration>",
      "for this much message time: from now, or with --after, even 0, from its first hit",
    )
    .option("--attempts <count>", "for this many requests", wholeNumber)
    .option("--calls <count>", "for this many SDK calls, with their retries", wholeNumber)
    .option("--probability <fraction>", "with this chance, from 0 to 1", Number)
    .option("--seed <number>", "of the random choice", Number);
  withAccountOptions(
    addClientCommand(group, "choices", "list the operations and errors that a rule may name", faultChoices),
  );
  addClientCommand(group, "rm <id>", "remove a rule", async ({ emulator, show }, [id]) => {
    await emulator.faults.remove(id);
    show({}, () => `Removed fault rule ${id}.`);
  });
  addClientCommand(group, "clear", "remove all rules", async ({ emulator, show }) => {
    await emulator.faults.clear();
    show({}, () => "Removed all fault rules.");
  });
}

async function addFault(
  { emulator, location, show }: Session,
  _: CommandArguments,
  rule: FaultRule,
): Promise<void> {
  const fault = await emulator.faults.add({ ...rule, ...location });
  show(fault, () => faultTable([fault]));
}

async function faultChoices(session: Session): Promise<void> {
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

function faultTable(faults: FaultInfo[]): string {
  const rows = faults.map((fault) => [
    fault.id,
    fault.operation ?? "any",
    fault.queue ?? "any",
    describeEffect(fault),
    describeExtent(fault),
    fault.hits,
  ]);
  return table(["ID", "OPERATION", "QUEUE", "EFFECT", "FOR", "HITS"], rows);
}
