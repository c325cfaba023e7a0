// The queue services that Queuestone emulates, one to a folder.
import { azure } from "./azure/protocol";
import { beanstalkd } from "./beanstalkd/protocol";
import { ironmq } from "./ironmq/protocol";
import { sqs } from "./sqs/protocol";

/** The first is always on, has the main port, and has its options, handle and seed at the top level. */
export const LIST = [azure, sqs, beanstalkd, ironmq] as const;
