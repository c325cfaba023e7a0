// The commands, one in each file, under their headings in --help.
import type { Command } from "commander";

type CommandLoader = () => Promise<{ addTo(program: Command): void }>;

const COMMANDS: Record<string, Record<string, CommandLoader>> = {
  "Without a running server:": {
    exec: () => import("./exec"),
    explore: () => import("./explore"),
    repair: () => import("./repair"),
  },
  "Queues:": {
    ls: () => import("./ls"),
    create: () => import("./create"),
    settings: () => import("./settings"),
    delete: () => import("./delete"),
    clear: () => import("./clear"),
    wait: () => import("./wait"),
  },
  "Messages:": {
    send: () => import("./send"),
    peek: () => import("./peek"),
    show: () => import("./show"),
    move: () => import("./move"),
    "end-lease": () => import("./end-lease"),
    kick: () => import("./kick"),
    "delete-message": () => import("./delete-message"),
  },
  "Workers:": {
    functions: () => import("./functions"),
  },
  "What has happened:": {
    tail: () => import("./tail"),
    requests: () => import("./requests"),
    transactions: () => import("./transactions"),
    trace: () => import("./trace"),
    findings: () => import("./findings"),
  },
  "The server:": {
    clock: () => import("./clock"),
    fault: () => import("./fault"),
    sandbox: () => import("./sandbox"),
    info: () => import("./info"),
    export: () => import("./export"),
    import: () => import("./import"),
    reset: () => import("./reset"),
  },
};

/** If `firstWord` names a command, only that one's code is loaded. */
export async function addCommands(program: Command, firstWord = ""): Promise<void> {
  const isNamed = Object.values(COMMANDS).some((group) => Object.hasOwn(group, firstWord));
  for (const [heading, group] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const [name, load] of Object.entries(group))
      if (!isNamed || name === firstWord) (await load()).addTo(program);
  }
}
