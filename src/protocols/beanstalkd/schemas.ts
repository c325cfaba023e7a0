import * as s from "../../util/schema/schema";
import { MIB } from "../../util/units";

export const MAX_JOB_SIZE = 1024 * MIB;

export const options = s.partial({
  /** The default, 0, takes a free port. */
  port: s.port,
  /** By default the server's own. Whoever reaches it can use it, since the protocol has no credentials. */
  host: s.filled,
  /** In bytes. The default is 65,535. */
  maxJobSize: s.refined(s.integer(0, MAX_JOB_SIZE), { title: `a number of bytes up to ${MAX_JOB_SIZE}` }),
});
export type BeanstalkdOptions = s.Infer<typeof options>;

export const info = s.object(
  { port: s.port },
  {
    /** Where it listens on one address that is not the server's. */
    host: s.string,
  },
);
export type BeanstalkdInfo = s.Infer<typeof info>;

const wholeNumber = s.either(s.integer(), s.string, "a whole number");

export const messageFields = {
  /** Beanstalkd only. The lowest goes first. The default is 1024. */
  priority: wholeNumber,
  /** Its time to run: a duration, or a number of seconds. The default is a minute. */
  ttr: s.either(s.integer(), s.duration, 'a duration such as "60s"'),
  buried: s.boolean,
  /** The text is the base64 of the job's bytes. */
  binary: s.boolean,
};
