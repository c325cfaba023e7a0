import { type Attempt, MessageRefs, type RequestTarget } from "../../../sandbox/request-target";
import { type Tube, tubesOf } from "../model";
import { type CommandName, SYNTAX } from "../parser";
import { type Call, jobOf, line, type Result } from "./call";
import * as jobs from "./jobs";
import { reserve, reserveJob } from "./reserve";
import { stats, statsJob, statsTube } from "./stats";
import { ignore, pauseTube, use, watch } from "./tubes";
import { yamlList } from "./yaml";

export type OperationName = Exclude<CommandName, "quit">;

export const OPERATIONS: Record<OperationName, (call: Call) => Result | Promise<Result>> = {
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
  "list-tubes": ({ books }) => yamlList(books.tubes.items),
  stats,
  "stats-job": statsJob,
  "stats-tube": statsTube,
};

export const ATTEMPTS: Partial<Record<OperationName, Attempt>> = {
  delete: "delete",
  release: "renew",
  bury: "renew",
  touch: "renew",
};

/** Says which tube and jobs a command is about, for fault rules, traces and the log. */
export function describe(target: RequestTarget, name: OperationName, call: Call): void {
  const { session, books, argument: id, body } = call;
  const [firstArgument] = SYNTAX[name];
  target.queue = firstArgument === "tube" ? call.argument : session.used.name;
  if (firstArgument === "id")
    target.queue = session.reservations.get(id)?.tubeName ?? session.findJob(id)?.tube.name ?? "";
  const attempt = ATTEMPTS[name];
  if (attempt) {
    const token = session.reservations.get(id)?.token;
    // The job may have gone since this connection reserved it.
    const tubeOf = (): Tube => tubesOf(books.engine).get(target.queue) ?? jobOf(call).tube;
    target.messageRefs = new MessageRefs(attempt, () => ({ queue: tubeOf(), messages: [{ id, token }] }));
  } else if (name === "put") {
    const read: MessageRefs["read"] = () => ({
      queue: books.tubeNamed(target.queue),
      messages: [{ text: body!.text }],
    });
    target.messageRefs = new MessageRefs("send", read);
  } else if (OPERATIONS[name] === reserve) {
    target.family = "reserve";
    target.queue = session.watched.items.at(-1)!.name;
    target.queues = session.watched;
    target.messageRefs = new MessageRefs("receive", () => ({
      queue: books.tubeNamed(target.queue),
      messages: [],
    }));
  }
  target.location = `beanstalkd:${target.queue}`;
}
