import type { Command } from "commander";
import type { Transport } from "../../client/transport";
import type { ClockInfo } from "../../kit/clock/schemas";
import { client } from "./client";

const steer = (): Promise<typeof import("../commands/steer")> => import("../commands/steer");
const ALLOW_EXPIRY = ["--allow-expiry", "move it even if that expires messages on disk"] as const;

export function addClockCommands(parent: Command): void {
  const add = (
    usage: string,
    description: string,
    change: (transport: Transport, keepStored: boolean, duration: string) => Promise<ClockInfo>,
  ): Command =>
    client<{ allowExpiry?: boolean }>(parent, usage, description, async (session, [duration], flags) =>
      (await steer()).showClock(session, await change(session.transport, !flags.allowExpiry, duration!)),
    );
  add("show", "show message time (the default)", (transport) => transport.call("getClock", {}));
  add("advance <duration>", "move it forward, such as by 31s or 7d", (transport, keepStored, duration) =>
    transport.call("advanceClock", { duration, keepStored }),
  ).option(...ALLOW_EXPIRY);
  client<{ patience?: string; allowExpiry?: boolean }>(
    parent,
    "run <duration>",
    "move it from event to event, letting the workers react",
    async (session, [duration], { patience, allowExpiry }) =>
      (await steer()).runClock(session, { duration: duration!, patience, keepStored: !allowExpiry }),
  )
    .option("--patience <duration>", "how long to wait for a worker that has gone silent (default: 1.5s)")
    .option(...ALLOW_EXPIRY);
  client(parent, "peek", "say what will happen next, without moving it", async (session) =>
    (await steer()).showNextEvent(session),
  );
  client(
    parent,
    "expiries [duration]",
    "count the messages that a step would expire, by default the next",
    async (session, [duration]) => (await import("../commands/about")).expiries(session, duration),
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
