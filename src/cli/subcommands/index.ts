// This folder says what each subcommand takes. The code behind one loads only when it runs, which keeps the
// server's start quick.
import type { Command } from "commander";
import { addClockCommands } from "./clock";
import { addFaultCommands } from "./faults";
import { addHistoryCommands } from "./history";
import { addLocalCommands } from "./local";
import { addMessageCommands } from "./messages";
import { addQueueCommands } from "./queues";
import { addSandboxCommands } from "./sandboxes";
import { addServerCommands } from "./server";

export function addSubcommands(program: Command): void {
  addLocalCommands(program.commandsGroup("Without a running server:"));
  addQueueCommands(program.commandsGroup("Queues:"));
  addMessageCommands(program.commandsGroup("Messages:"));
  addHistoryCommands(program.commandsGroup("What has happened:"));
  program.commandsGroup("The server:");
  addClockCommands(program.command("clock").description("show or change message time"));
  addFaultCommands(program.command("fault").description("list, add or remove fault rules"));
  addSandboxCommands(program.command("sandbox").description("list, create or remove sandboxes"));
  addServerCommands(program);
}
