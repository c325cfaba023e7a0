import { checkAt, readDuration } from "../../util/schema/checks";
import { invalid } from "../../util/control-error";
import { formatDuration } from "../../util/duration";
import { SECOND } from "../../util/units";
import { type KitAdapterFor, putWithPolicy } from "../kit-adapter";
import { ATTEMPTS, OPERATIONS } from "./commands/table";
import { BEANSTALKD_ERRORS } from "./errors";
import {
  isTubeName,
  type JobBody,
  type JobProperties,
  type JobState,
  MAX_UINT32,
  stateOf,
  toBody,
  type Tube,
  TUBE_POLICY,
  tubesOf,
} from "./model";
import { badFormat, TUBE_NAME_RULE } from "./parser";
import type { messageFields } from "./schemas";

const DEFAULT_PRIORITY = 1024;
const DEFAULT_TTR_SECONDS = 60;

export const beanstalkdAdapter: KitAdapterFor<Record<never, never>, typeof messageFields> = {
  operations: Object.keys(OPERATIONS),
  receiveOperations: ["reserve", "reserve-with-timeout"],
  messageOperations: ["put", "reserve", "reserve-with-timeout", ...Object.keys(ATTEMPTS)],
  errors: BEANSTALKD_ERRORS,
  canBury: true,
  remedies: {
    "endless-redelivery": "have the worker bury it after a few attempts, which stats-job counts as reserves",
    "empty-polling": "use reserve, or reserve-with-timeout with a timeout above 0, which wait for a job",
  },
  whyNeverOutOfOrder: () => "Beanstalkd neither duplicates nor reorders.",
  queuesOf: tubesOf,
  checkQueueName,

  planQueue(tubes, name, _, place) {
    checkAt(place, () => checkQueueName(name));
    return { ...(tubes.get(name) as Tube | undefined)?.attributes, isKept: true };
  },
  putQueue: putWithPolicy(TUBE_POLICY),

  draftMessage({ body: { text }, options }, description, _, place) {
    const { priority = DEFAULT_PRIORITY, ttr = DEFAULT_TTR_SECONDS, buried: isBuried, binary } = description;
    const ttrSeconds = /^-?\d+$/.test(String(ttr))
      ? ttr
      : readDuration(String(ttr), `${place}.ttr`, Infinity)! / SECOND;
    if (isBuried && options.delayMs) throw invalid(place, "a buried job cannot have a delay.");
    const protocolState: JobState = {
      ttr: readUint32(ttrSeconds, `${place}.ttr`, "a whole number of seconds") || 1,
      ...(options.delayMs && { delay: Math.ceil(options.delayMs / SECOND) }),
    };
    const own = {
      priority: readUint32(priority, `${place}.priority`, "a whole number"),
      protocolState,
      isBuried,
    };
    return {
      body: binary ? fromBase64(text, place) : toBody(Buffer.from(text)),
      options: Object.assign(options, own),
    };
  },

  describeQueue: () => ({}),

  describeProperties: (properties) => ({ binary: (properties as JobProperties).isBinary }),

  describeMessage: ({ message, body }) => ({
    priority: message.priority,
    ttr: formatDuration(stateOf(message).ttr * SECOND),
    buried: message.state === "buried" || undefined,
    binary: (body as JobBody).properties?.isBinary,
  }),
};

function checkQueueName(name: string): void {
  if (!isTubeName(name)) throw badFormat(TUBE_NAME_RULE);
}

function readUint32(value: number | string, place: string, kind: string): number {
  if (/^\d+$/.test(String(value)) && Number(value) <= MAX_UINT32) return Number(value);
  throw invalid(place, `it must be ${kind} from 0 to ${MAX_UINT32}.`);
}

function fromBase64(text: string, place: string): JobBody {
  const compact = text.replace(/\s/g, "");
  const bytes = Buffer.from(compact, "base64");
  // Node passes over characters that are not base64, so only the way back shows that there were none.
  if (bytes.toString("base64").replace(/=+$/, "") === compact.replace(/=+$/, "")) return toBody(bytes);
  throw invalid(place, 'with "binary", the text must be base64.');
}
