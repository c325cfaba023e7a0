import { SECOND } from "../../../util/units";
import type { TubeUsage } from "../tube-registry";
import { BeanstalkdError } from "../errors";
import { type CommandCall, line, notFound, type CommandResult } from "./call";

export function use({ session, argument }: CommandCall): CommandResult {
  session.use(argument);
  return line(`USING ${argument}`);
}

export function watch({ session, argument }: CommandCall): CommandResult {
  session.watch(argument);
  return line(`WATCHING ${session.watched.size}`);
}

export function ignore({ session, argument }: CommandCall): CommandResult {
  if (session.watched.size === 1 && session.watched.has(argument))
    throw new BeanstalkdError("NOT_IGNORED", "It is the only tube that this connection watches.");
  session.ignore(argument);
  return line(`WATCHING ${session.watched.size}`);
}

export function pauseTube(call: CommandCall): CommandResult {
  const usage = usageOf(call);
  const [pauseSeconds = 0] = call.numbers;
  const tube = call.registry.tubeNamed(usage.name);
  const pausedUntil = call.registry.engine.clock.now() + pauseSeconds * SECOND;
  tube.setAttributes({ ...tube.attributes, pauseSeconds }, { ...tube.policy, pausedUntil });
  tube.waiters.serve();
  usage.pauses++;
  return line("PAUSED");
}

export function usageOf({ registry, argument }: CommandCall): TubeUsage {
  const usage = registry.tubes.get(argument);
  if (!usage)
    throw notFound("There is no such tube. One lasts only while it has a job, a user or a watcher.");
  return usage;
}
