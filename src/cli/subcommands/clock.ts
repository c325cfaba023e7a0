import type { Command } from "commander";
import type { ClockControls } from "../../control/client/controls";
import type { ClockInfo } from "../../control/shapes";
import { client } from "./client";

const steer = (): Promise<typeof import("../commands/steer")> => import("../commands/steer");

export function addClockCommands(parent: Command): void {
  const add = (
    usage: string,
    description: string,
    change: (clock: ClockControls, argument: string) => Promise<ClockInfo>,
  ): Command =>
    client(parent, usage, description, async (session, [argument]) =>
      (await steer()).clock(session, (clock) => change(clock, argument!)),
    );
  add("show", "show message time (the default)", (clock) => clock.get());
  add("advance <duration>", "move it forward, such as by 31s or 7d", (clock, duration) =>
    clock.advance(duration),
  );
  client<{ patience?: string }>(
    parent,
    "run <duration>",
    "move it from event to event, letting the workers react",
    async (session, [duration], flags) => (await steer()).runClock(session, duration!, flags),
  ).option("--patience <duration>", "how long to wait for a worker that has gone silent (default: 1.5s)");
  client(parent, "peek", "say what will happen next, without moving it", async (session) =>
    (await steer()).showNextEvent(session),
  );
  client(
    parent,
    "expiries [duration]",
    "count the messages that a step would expire, by default the next",
    async (session, [duration]) => (await import("../commands/about")).expiries(session, duration),
  );
  add("next", "move it to when a message next appears or expires", (clock) => clock.advanceToNext());
  add("freeze", "stop it", (clock) => clock.freeze());
  add("resume", "let it run on", (clock) => clock.resume());
  add("real", "go back to real time, keeping the messages", (clock) => clock.toRealTime());
}
