import type { Delivery, Message } from "../../../engine/message";
import { queueToServe } from "../../../engine/receiving";
import { longPoll } from "../../../sandbox/long-poll";
import { nextLoopTurn, realNow } from "../../../util/real-time";
import { HOUR, SECOND } from "../../../util/units";
import { type JobProperties, stateOf, type Tube } from "../model";
import { bodyOf, type CommandCall, jobOf, line, notFound, type CommandResult, withJob } from "./call";

const SAFETY_MARGIN_MS = SECOND;
/** A timeout can be far longer than a timer allows. */
const MAX_ROUND_MS = HOUR;

const timeToRunMs = (job: Message): number => stateOf(job).ttr * SECOND;

export function reserve(call: CommandCall): CommandResult | Promise<CommandResult> {
  const { session, numbers } = call;
  const timeoutMs = (numbers[0] ?? Infinity) * SECOND;
  session.addRole("workers");
  const tubes = watchedTubes(call);
  // Those who came earlier go first.
  for (const tube of tubes) tube.serveWaiters();
  const atOnce = reserveNext(call, tubes) ?? replyWithoutJob(call, timeoutMs === 0 || !call.context.mayWait);
  return atOnce ?? waitForJob(call, timeoutMs);
}

export function reserveJob(call: CommandCall): CommandResult {
  const { tube, job } = jobOf(call);
  if (job.state === "leased") throw notFound(`Job ${job.id} is reserved.`);
  const [delivery] = tube.deliver([{ message: job, body: bodyOf(call, { tube, job }) }], timeToRunMs);
  call.session.addRole("workers");
  return reserved(call, tube, delivery!);
}

async function waitForJob(call: CommandCall, timeoutMs: number): Promise<CommandResult> {
  const { context, session, registry } = call;
  const { clock } = registry.engine;
  const deadline = { real: realNow() + timeoutMs, message: clock.now() + timeoutMs };
  const leftMs = (): number =>
    Math.max(0, Math.min(deadline.real - realNow(), deadline.message - clock.now()));
  let isWaiting = false;
  const setWaiting = (waits: boolean): void => {
    const change = Number(waits) - Number(isWaiting);
    isWaiting = waits;
    registry.current.waiting += change;
    for (const usage of session.watched.items) usage.waiting += change;
  };
  try {
    for (;;) {
      const tubes = watchedTubes(call);
      const attempt = (): CommandResult | null | undefined => {
        // The test kit has deleted one, so the wait must begin again on the tube that replaces it.
        if (tubes.some((tube) => tube.isDeleted)) return null;
        const result = reserveNext(call, tubes);
        setWaiting(!result);
        return result;
      };
      const roundMs = Math.max(1, Math.min(leftMs(), untilDeadlineSoonMs(call), MAX_ROUND_MS));
      const found = await context.act(() => longPoll(context, tubes, roundMs, attempt));
      const result = found ?? replyWithoutJob(call, leftMs() === 0 || !context.mayWait);
      if (result) return result;
      await nextLoopTurn();
    }
  } finally {
    setWaiting(false);
  }
}

/** The answer to a reserve that has no job, if it is not to wait. */
function replyWithoutJob(call: CommandCall, isTimeUp: boolean): CommandResult | undefined {
  const { connection, sandbox } = call.context;
  if (untilDeadlineSoonMs(call) <= 0) return line("DEADLINE_SOON", 0);
  return isTimeUp || connection.isGone || sandbox.closing.isLatched ? line("TIMED_OUT", 0) : undefined;
}

function untilDeadlineSoonMs({ session, registry }: CommandCall): number {
  const deadline = session
    .reservedJobs()
    .reduce((soonest, { job }) => Math.min(soonest, job.visibleAt), Infinity);
  return deadline - SAFETY_MARGIN_MS - registry.engine.clock.now();
}

function watchedTubes({ session, registry }: CommandCall): Tube[] {
  return session.watched.items.map(({ name }) => registry.tubeNamed(name));
}

function reserveNext(call: CommandCall, tubes: Tube[]): CommandResult | undefined {
  const { context } = call;
  // Again if all that a tube had was damaged.
  for (let tube; (tube = queueToServe(tubes, context));) {
    // A rule for one tube must not affect a job from another.
    context.target.queue = tube.name;
    context.target.queues = undefined;
    const [delivery] = tube.receive(1, timeToRunMs, context);
    if (delivery) return reserved(call, tube, delivery);
  }
  return undefined;
}

function reserved(
  { session }: CommandCall,
  tube: Tube,
  { message, body }: Delivery<JobProperties>,
): CommandResult {
  session.noteReserved(tube, message);
  return withJob("RESERVED", message.id, body);
}
