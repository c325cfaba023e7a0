// What is done to jobs. One that becomes ready is offered at once, before the next command runs.
import { take } from "../../../engine/sorted";
import { UNITS_PER_SLICE } from "../../../util/slices";
import { nextLoopTurn } from "../../../util/real-time";
import { SECOND } from "../../../util/units";
import { stateOf, stateWithOneMore } from "../model";
import type { JobInTube } from "../session";
import { bodyOf, type CommandCall, jobOf, line, notFound, type CommandResult, withJob } from "./call";

export function put({
  session,
  registry,
  numbers: [priority, delay, ttr],
  body,
}: CommandCall): CommandResult {
  const tube = registry.tubeNamed(session.used.name);
  const id = session.idForPut();
  const protocolState = delay ? { ttr: ttr || 1, delay } : { ttr: ttr || 1 };
  tube.send(body!, { id, priority, delayMs: delay! * SECOND, protocolState });
  tube.waiters.serve();
  return line(`INSERTED ${id}`);
}

export function deleteJob(call: CommandCall): CommandResult {
  const { session, registry } = call;
  const { tube, job } = jobOf(call);
  if (job.state === "leased" && !session.hasReserved(job))
    throw notFound(`Another connection has reserved job ${job.id}.`);
  tube.delete(job);
  session.reservations.delete(job.id);
  const usage = registry.tubes.get(tube.name)!;
  usage.deletes++;
  registry.dropIfUnused(usage);
  return line("DELETED");
}

export function release(call: CommandCall): CommandResult {
  const { tube, job } = endReservation(call);
  const [priority, delay] = call.numbers;
  tube.release(job, delay! * SECOND, {
    priority,
    protocolState: { ...stateWithOneMore(job, "releases"), delay },
  });
  tube.waiters.serve();
  return line("RELEASED");
}

export function bury(call: CommandCall): CommandResult {
  const { tube, job } = endReservation(call);
  tube.bury(job, { priority: call.numbers[0], protocolState: stateWithOneMore(job, "buries") });
  return line("BURIED");
}

export function touch(call: CommandCall): CommandResult {
  const { tube, job } = ownReservedJob(call);
  tube.lease(job, stateOf(job).ttr * SECOND);
  return line("TOUCHED");
}

export async function kick({
  session,
  registry,
  context,
  numbers: [bound],
}: CommandCall): Promise<CommandResult> {
  const { name } = session.used;
  const state = registry.tubeNamed(name).counts().buried > 0 ? "buried" : "delayed";
  // Those that are buried again meanwhile are not for this kick.
  let left = Math.min(bound!, registry.tubeNamed(name).counts()[state]);
  let kicked = 0;
  while (left > 0) {
    const tube = registry.tubeNamed(name);
    const jobs = take(tube.inState(state), Math.min(left, UNITS_PER_SLICE));
    for (const job of jobs) {
      context.act(() => tube.kick(job));
      tube.waiters.serve();
    }
    kicked += jobs.length;
    left -= UNITS_PER_SLICE;
    if (left > 0) await Promise.all([registry.engine.written(), nextLoopTurn()]);
  }
  return line(`KICKED ${kicked}`);
}

export function kickJob(call: CommandCall): CommandResult {
  const { tube, job } = jobOf(call);
  if (job.state !== "buried" && job.state !== "delayed")
    throw notFound(`Job ${job.id} is neither buried nor delayed.`);
  tube.kick(job);
  tube.waiters.serve();
  return line("KICKED");
}

export function peek(call: CommandCall): CommandResult {
  return withJob("FOUND", call.argument, bodyOf(call, jobOf(call)));
}

export function peekFirst(call: CommandCall, state: "ready" | "delayed" | "buried"): CommandResult {
  const tube = call.registry.tubeNamed(call.session.used.name);
  const [job] = tube.inState(state);
  return job ? withJob("FOUND", job.id, bodyOf(call, { tube, job })) : line("NOT_FOUND", 0);
}

function ownReservedJob(call: CommandCall): JobInTube {
  const found = jobOf(call);
  if (call.session.hasReserved(found.job)) return found;
  const hasRunOut = call.session.reservations.has(call.argument);
  throw notFound(
    hasRunOut ? "Its time to run was over." : `This connection has not reserved job ${call.argument}.`,
  );
}

function endReservation(call: CommandCall): JobInTube {
  const found = ownReservedJob(call);
  call.session.reservations.delete(call.argument);
  return found;
}
