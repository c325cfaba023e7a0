// Tubes and jobs, in the engine's terms.
import { isUtf8 } from "node:buffer";
import type { Engine } from "../../engine/engine";
import type { Body, Message } from "../../engine/message";
import type { Namespace } from "../../engine/namespace";
import type { Queue } from "../../engine/queue";
import type { QueuePolicy } from "../../engine/store";

export const ACCOUNT = "default";
const NAMESPACE = `beanstalkd/${ACCOUNT}`;
export const DEFAULT_TUBE = "default";
export const DEFAULT_MAX_JOB_SIZE = 65_535;
export const MAX_UINT32 = 2 ** 32 - 1;

export const TUBE_POLICY: QueuePolicy = {
  ordering: "priority",
  urgentBelow: 1024,
  hasSerialIds: true,
  leasesEndWithConnection: true,
};

export interface TubeAttributes {
  /** The test kit made it, and it stays even when it is empty and unused. */
  isKept?: true;
  pauseSeconds?: number;
}

/** A body that is not UTF-8 is kept in base64, so that all others can be shown and searched as they are. */
export interface JobProperties {
  isBinary: true;
}

/** Times are in seconds. A counter is left out while it is 0. */
export interface JobState {
  ttr: number;
  delay?: number;
  timeouts?: number;
  releases?: number;
  buries?: number;
  kicks?: number;
}

export type Tube = Queue<TubeAttributes, JobProperties>;
export type JobBody = Body<JobProperties>;

export function tubesOf(engine: Engine): Namespace<TubeAttributes, JobProperties> {
  return engine.namespace(NAMESPACE);
}

export function isTubeName(name: string): boolean {
  return /^(?!-)[A-Za-z0-9\-+/;.$_()]{1,200}$/.test(name);
}

export function stateOf(job: Message): JobState {
  return job.protocolState as JobState;
}

export function stateWithOneMore(
  job: Message,
  counter: "timeouts" | "releases" | "buries" | "kicks",
): JobState {
  const state = stateOf(job);
  return { ...state, [counter]: (state[counter] ?? 0) + 1 };
}

export function toBody(bytes: Buffer): JobBody {
  return isUtf8(bytes)
    ? { text: bytes.toString() }
    : { text: bytes.toString("base64"), properties: { isBinary: true } };
}
