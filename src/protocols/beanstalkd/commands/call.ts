import type { Answer } from "../../../sandbox/outcome";
import type { RequestContext } from "../../../sandbox/request-context";
import type { TubeRegistry } from "../tube-registry";
import { BeanstalkdError } from "../errors";
import type { JobBody } from "../model";
import type { JobInTube, Session } from "../session";

/** A well-formed command, as the code that runs it sees it. */
export interface CommandCall {
  context: RequestContext;
  session: Session;
  registry: TubeRegistry;
  /** The id of its job, or the name of its tube. */
  argument: string;
  numbers: number[];
  /** For a put. */
  body: JobBody | undefined;
  maxJobSize: number;
}

export type Reply = string | Buffer;
export type CommandResult = Answer<Reply>;

/** `messages` is for a reserve or a peek: how many jobs it found. */
export function line(text: string, messages?: number): CommandResult {
  return { reply: `${text}\r\n`, status: 200, outcome: "OK", messages };
}

export function withJob(word: "RESERVED" | "FOUND", id: string, body: JobBody): CommandResult {
  if (!body.properties) return line(`${word} ${id} ${Buffer.byteLength(body.text)}\r\n${body.text}`, 1);
  const bytes = Buffer.from(body.text, "base64");
  const reply = Buffer.concat([Buffer.from(`${word} ${id} ${bytes.length}\r\n`), bytes, Buffer.from("\r\n")]);
  return { ...line("", 1), reply };
}

export function notFound(reason: string): BeanstalkdError {
  return new BeanstalkdError("NOT_FOUND", reason);
}

export function jobOf({ session, context, argument }: CommandCall): JobInTube {
  const found = session.findJob(argument);
  if (!found) throw notFound(`There is no job ${argument}.`);
  context.target.queue = found.tube.name;
  return found;
}

export function bodyOf({ context }: CommandCall, { tube, job }: JobInTube): JobBody {
  const [delivery] = tube.readFor(context.memory, [job]);
  if (!delivery) throw new BeanstalkdError("INTERNAL_ERROR", `The body of job ${job.id} is damaged.`);
  return delivery.body;
}
