// What is done to jobs. One that becomes ready is offered at once, before the next command runs.
import { take } from "../../../engine/sorted";
import { UNITS_PER_SLICE } from "../../../util/slices";
import { nextLoopTurn } from "../../../util/real-time";
import { SECOND } from "../../../util/units";
import { stateOf, stateWithOneMore } from "../model";
import type { Held } from "../session";
import { bodyOf, type Call, jobOf, line, notFound, type Result, withJob } from "./call";

export function put({ session, books, numbers: [priority, delay, ttr], body }: Call): Result {
  const tube = books.tubeNamed(session.used.name);
  const id = session.idForPut();
  const protocolState = delay ? { ttr: ttr || 1, delay } : { ttr: ttr || 1 };
  tube.send(body!, { id, priority, delayMs: delay! * SECOND, protocolState });
  tube.waiters.serve();
  return line(`INSERTED ${id}`);
}

export function deleteJob(call: Call): Result {
  const { session, books } = call;
  const { tube, job } = jobOf(call);
  if (job.state === "leased" && !session.holds(job))
    throw notFound(`Another connection has reserved job ${job.id}.`);
  tube.delete(job);
  session.reservations.delete(job.id);
  const book = books.tubes.get(tube.name)!;
  book.deletes++;
  books.dropIfUnused(book);
  return line("DELETED");
}

export function release(call: Call): Result {
  const { tube, job } = letGo(call);
  const [priority, delay] = call.numbers;
  tube.release(job, delay! * SECOND, {
    priority,
    protocolState: { ...stateWithOneMore(job, "releases"), delay },
  });
  tube.waiters.serve();
  return line("RELEASED");
}

export function bury(call: Call): Result {
  const { tube, job } = letGo(call);
  tube.bury(job, { priority: call.numbers[0], protocolState: stateWithOneMore(job, "buries") });
  return line("BURIED");
}

export function touch(call: Call): Result {
  const { tube, job } = heldJob(call);
  tube.lease(job, stateOf(job).ttr * SECOND);
  return line("TOUCHED");
}

export async function kick({ session, books, context, numbers: [bound] }: Call): Promise<Result> {
  const { name } = session.used;
  const state = books.tubeNamed(name).counts().buried > 0 ? "buried" : "delayed";
  // Those that are buried again meanwhile are not for this kick.
  let left = Math.min(bound!, books.tubeNamed(name).counts()[state]);
  let kicked = 0;
  while (left > 0) {
    const tube = books.tubeNamed(name);
    const jobs = take(tube.inState(state), Math.min(left, UNITS_PER_SLICE));
    for (const job of jobs) {
      context.act(() => tube.kick(job));
      tube.waiters.serve();
    }
    kicked += jobs.length;
    left -= UNITS_PER_SLICE;
    if (left > 0) await Promise.all([books.engine.written(), nextLoopTurn()]);
  }
  return line(`KICKED ${kicked}`);
}

export function kickJob(call: Call): Result {
  const { tube, job } = jobOf(call);
  if (job.state !== "buried" && job.state !== "delayed")
    throw notFound(`Job ${job.id} is neither buried nor delayed.`);
  tube.kick(job);
  tube.waiters.serve();
  return line("KICKED");
}

export function peek(call: Call): Result {
  return withJob("FOUND", call.argument, bodyOf(call, jobOf(call)));
}

export function peekFirst(call: Call, state: "ready" | "delayed" | "buried"): Result {
  const tube = call.books.tubeNamed(call.session.used.name);
  const [job] = tube.inState(state);
  return job ? withJob("FOUND", job.id, bodyOf(call, { tube, job })) : line("NOT_FOUND", 0);
}

function heldJob(call: Call): Held {
  const found = jobOf(call);
  if (call.session.holds(found.job)) return found;
  const hasRunOut = call.session.reservations.has(call.argument);
  throw notFound(
    hasRunOut ? "Its time to run was over." : `This connection has not reserved job ${call.argument}.`,
  );
}

function letGo(call: Call): Held {
  const found = heldJob(call);
  call.session.reservations.delete(call.argument);
  return found;
}
