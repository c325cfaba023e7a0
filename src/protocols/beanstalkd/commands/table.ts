import {
  type MessageAction,
  type MessageRef,
  MessageRefs,
  type RequestTarget,
} from "../../../sandbox/request-target";
import { type Tube, tubesOf } from "../model";
import { type CommandName, SYNTAX } from "../parser";
import { type CommandCall, jobOf, line, type CommandResult } from "./call";
import * as jobs from "./jobs";
import { reserve, reserveJob } from "./reserve";
import { stats, statsJob, statsTube } from "./stats";
import { ignore, pauseTube, use, watch } from "./tubes";
import { yamlList } from "./yaml";

export type OperationName = Exclude<CommandName, "quit">;

export const OPERATIONS: Record<
  OperationName,
  (call: CommandCall) => CommandResult | Promise<CommandResult>
> = {
  put: jobs.put,
  reserve,
  "reserve-with-timeout": reserve,
  "reserve-job": reserveJob,
  delete: jobs.deleteJob,
  release: jobs.release,
  bury: jobs.bury,
  touch: jobs.touch,
  kick: jobs.kick,
  "kick-job": jobs.kickJob,
  peek: jobs.peek,
  "peek-ready": (call) => jobs.peekFirst(call, "ready"),
  "peek-delayed": (call) => jobs.peekFirst(call, "delayed"),
  "peek-buried": (call) => jobs.peekFirst(call, "buried"),
  use,
  watch,
  ignore,
  "pause-tube": pauseTube,
  "list-tube-used": ({ session }) => line(`USING ${session.used.name}`),
  "list-tubes-watched": ({ session }) => yamlList(session.watched.items),
  "list-tubes": ({ registry }) => yamlList(registry.tubes.items),
  stats,
  "stats-job": statsJob,
  "stats-tube": statsTube,
};

export const ATTEMPTS: Partial<Record<OperationName, MessageAction>> = {
  delete: "delete",
  release: "renew",
  bury: "renew",
  touch: "renew",
};

/** Says which tube and jobs a command is about, for fault rules, traces and the log. */
export function describe(target: RequestTarget, name: OperationName, call: CommandCall): void {
  const { session, registry, argument: id, body } = call;
  const [firstArgument] = SYNTAX[name];
  target.queue = firstArgument === "tube" ? call.argument : session.used.name;
  if (firstArgument === "id")
    target.queue = session.reservations.get(id)?.tubeName ?? session.findJob(id)?.tube.name ?? "";
  const refsInTube = (kind: MessageAction, messages: MessageRef[]): MessageRefs =>
    new MessageRefs(kind, () => ({ queue: registry.tubeNamed(target.queue), messages }));
  const attempt = ATTEMPTS[name];
  if (attempt) {
    const token = session.reservations.get(id)?.token;
    // The job may have gone since this connection reserved it.
    const tubeOf = (): Tube => tubesOf(registry.engine).get(target.queue) ?? jobOf(call).tube;
    target.messageRefs = new MessageRefs(attempt, () => ({ queue: tubeOf(), messages: [{ id, token }] }));
  } else if (name === "put") {
    target.messageRefs = refsInTube("send", [{ text: body!.text }]);
  } else if (OPERATIONS[name] === reserve) {
    target.family = "reserve";
    target.waitsForever = call.numbers.length === 0;
    target.queue = session.watched.items.at(-1)!.name;
    target.queues = session.watched;
    target.messageRefs = refsInTube("receive", []);
  }
  target.location = `beanstalkd:${target.queue}`;
}
