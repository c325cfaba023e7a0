import type { Command } from "commander";
import type { FaultRule } from "../../kit/faults/schemas";
import { client, inAccount } from "./client";
import { wholeNumber } from "./values";

const steer = (): Promise<typeof import("../commands/steer")> => import("../commands/steer");

export function addFaultCommands(parent: Command): void {
  client(parent, "ls", "list the rules, with their hits (the default)", async (session) =>
    (await steer()).listFaults(session),
  );
  inAccount(
    client<FaultRule>(parent, "add", "add a rule", async (session, _, rule) =>
      (await steer()).addFault(session, rule),
    ),
  )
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
    .option("--after <count>", "spare this many requests first", wholeNumber)
    .option("--during <duration>", "for this much message time")
    .option("--attempts <count>", "for this many requests", wholeNumber)
    .option("--calls <count>", "for this many SDK calls, with their retries", wholeNumber)
    .option("--probability <fraction>", "with this chance, from 0 to 1", Number)
    .option("--seed <number>", "of the random choice", Number);
  inAccount(
    client(parent, "choices", "list the operations and errors that a rule may name", async (session) =>
      (await import("../commands/about")).faultChoices(session),
    ),
  );
  client(parent, "rm <id>", "remove a rule", async (session, [id]) =>
    (await steer()).removeFaults(session, id),
  );
  client(parent, "clear", "remove all rules", async (session) =>
    (await steer()).removeFaults(session, undefined),
  );
}
