import type { Command } from "commander";
import type { Transport } from "../../client/transport";
import type { ClockInfo, Expiries } from "../../kit/clock/schemas";
import { describeCounts, describeNextEvent, listExpiries } from "../../kit/history/wording";
import { describeShift } from "../../util/duration";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { type CommandArguments, type OptionalArguments, addClientCommand } from "../client-command";
import { tableOf } from "../output";
import type { Session } from "../session";

type ClockFlags = { patience?: string; allowExpiry?: boolean };
type ClockChange = (transport: Transport, keepStored: boolean, duration: string) => Promise<ClockInfo>;

const ALLOW_EXPIRY = ["--allow-expiry", "move it even if that expires messages on disk"] as const;

export function addTo(program: Command): void {
  const group = program.command("clock").description("show or change message time");
  const add = (usage: string, description: string, change: ClockChange): Command =>
    addClientCommand<ClockFlags>(group, usage, description, async (session, [duration], { allowExpiry }) =>
      showClock(session, await change(session.transport, !allowExpiry, duration)),
    );
  add("show", "show message time (the default)", (transport) => transport.call("getClock", {}));
  add("advance <duration>", "move it forward, such as by 31s or 7d", (transport, keepStored, duration) =>
    transport.call("advanceClock", { duration, keepStored }),
  ).option(...ALLOW_EXPIRY);
  addClientCommand(group, "run <duration>", "move it from event to event, letting the workers react", run)
    .option("--patience <duration>", "how long to wait for a worker that has gone silent (default: 1.5s)")
    .option(...ALLOW_EXPIRY);
  addClientCommand(group, "peek", "say what will happen next, without moving it", peek);
  addClientCommand(
    group,
    "expiries [duration]",
    "count the messages that a step would expire, by default the next",
    expiries,
  );
  add("next", "move it to when a message next appears or expires", (transport, keepStored) =>
    transport.call("advanceToNextEvent", { keepStored }),
  ).option(...ALLOW_EXPIRY);
  add("freeze", "stop it", (transport) => transport.call("freezeClock", {}));
  add("resume", "let it run on", (transport) => transport.call("resumeClock", {}));
  add("real", "go back to real time, keeping the messages", (transport) =>
    transport.call("returnToRealTime", {}),
  );
}

function showClock({ show }: Session, info: ClockInfo & { expired?: Expiries }): void {
  const { expired } = info;
  const loss = expired?.total
    ? `\n${plural(expired.total, "message")} expired: ${printable(listExpiries(expired))}.`
    : "";
  show(info, () => `${info.now} (${describeShift(info) ?? "real time"})${loss}`);
}

async function run(
  { transport, show }: Session,
  [duration]: CommandArguments,
  flags: ClockFlags,
): Promise<void> {
  const counts = await transport.call("runClock", {
    duration,
    patience: flags.patience,
    keepStored: !flags.allowExpiry,
  });
  show(counts, () => `In ${duration}: ${describeCounts(counts)}.`);
}

async function peek({ emulator, show }: Session): Promise<void> {
  const next = await emulator.clock.next();
  show(next ?? null, () => (next ? printable(describeNextEvent(next)) : "Nothing is due."));
}

async function expiries({ transport, show }: Session, [duration]: OptionalArguments): Promise<void> {
  const due = await transport.call("getExpiries", { duration });
  const rows = tableOf(due.queues, { QUEUE: ({ name }) => name, MESSAGES: ({ count }) => count });
  show(due, () => `${plural(due.total, "message")} would expire.\n${rows}`.trimEnd());
}
