import { SECOND } from "../../../util/units";
import type { TubeBook } from "../books";
import { BeanstalkdError } from "../errors";
import { type Call, line, notFound, type Result } from "./call";

export function use({ session, argument }: Call): Result {
  session.use(argument);
  return line(`USING ${argument}`);
}

export function watch({ session, argument }: Call): Result {
  session.watch(argument);
  return line(`WATCHING ${session.watched.size}`);
}

export function ignore({ session, argument }: Call): Result {
  if (session.watched.size === 1 && session.watched.has(argument))
    throw new BeanstalkdError("NOT_IGNORED", "It is the only tube that this connection watches.");
  session.ignore(argument);
  return line(`WATCHING ${session.watched.size}`);
}

export function pauseTube(call: Call): Result {
  const book = bookOf(call);
  const [pauseSeconds = 0] = call.numbers;
  const tube = call.books.tubeNamed(book.name);
  const pausedUntil = call.books.engine.clock.now() + pauseSeconds * SECOND;
  tube.setAttributes({ ...tube.attributes, pauseSeconds }, { ...tube.policy, pausedUntil });
  tube.waiters.serve();
  book.pauses++;
  return line("PAUSED");
}

export function bookOf({ books, argument }: Call): TubeBook {
  const book = books.tubes.get(argument);
  if (!book) throw notFound("There is no such tube. One lasts only while it has a job, a user or a watcher.");
  return book;
}
