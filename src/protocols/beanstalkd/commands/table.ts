import { type Attempt, Mentions, type Subject } from "../../../realm/subject";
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
export function describe(subject: Subject, name: OperationName, call: Call): void {
  const { session, books, target: id, body } = call;
  const [firstArgument] = SYNTAX[name];
  subject.queue = firstArgument === "tube" ? call.target : session.used.name;
  if (firstArgument === "id")
    subject.queue = session.reservations.get(id)?.tubeName ?? session.findJob(id)?.tube.name ?? "";
  const attempt = ATTEMPTS[name];
  if (attempt) {
    const token = session.reservations.get(id)?.token;
    // The job may have gone since this connection reserved it.
    const tubeOf = (): Tube => tubesOf(books.engine).get(subject.queue) ?? jobOf(call).tube;
    subject.mentions = new Mentions(attempt, () => ({ queue: tubeOf(), messages: [{ id, token }] }));
  } else if (name === "put") {
    const read: Mentions["read"] = () => ({
      queue: books.tubeNamed(subject.queue),
      messages: [{ text: body!.text }],
    });
    subject.mentions = new Mentions("send", read);
  } else if (OPERATIONS[name] === reserve) {
    subject.family = "reserve";
    subject.queue = session.watched.items.at(-1)!.name;
    subject.queues = session.watched;
    subject.mentions = new Mentions("receive", () => ({
      queue: books.tubeNamed(subject.queue),
      messages: [],
    }));
  }
  subject.place = `beanstalkd:${subject.queue}`;
}
