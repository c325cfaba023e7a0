import type { Engine } from "../../../engine/engine";
import type { HttpExchange } from "../../../net/exchange";
import { IronError } from "../errors";
import type { Input } from "../input";
import { findQueues, type IronQueue } from "../model";
import type { PushGuard } from "../push/guard";

/** One authorized request. */
export interface Call {
  exchange: HttpExchange;
  engine: Engine;
  guard: PushGuard;
  /** These three are from the path, and empty if it has no such part. */
  project: string;
  name: string;
  id: string;
  input: Input;
  query: Input;
  body: Buffer;
}

export interface Output {
  messages?: object[];
  [field: string]: unknown;
}

export function queueOf({ engine, project, name }: Call): IronQueue {
  const queue = findQueues(engine, project)?.get(name);
  if (!queue) throw new IronError("QueueNotFound");
  return queue;
}
