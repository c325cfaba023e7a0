import type { Engine } from "../../../engine/engine";
import type { HttpExchange } from "../../../net/exchange";
import { IronError } from "../errors";
import type { RequestFields } from "../input";
import { findQueues, type IronQueue } from "../model";
import type { PushGuard } from "../push/guard";

/** One authorized request. */
export interface IronMqCall {
  exchange: HttpExchange;
  engine: Engine;
  guard: PushGuard;
  /** These three are from the path, and empty if it has no such part. */
  project: string;
  name: string;
  id: string;
  input: RequestFields;
  query: RequestFields;
  body: Buffer;
}

export interface ResponseBody {
  messages?: object[];
  [field: string]: unknown;
}

export function queueOf({ engine, project, name }: IronMqCall): IronQueue {
  const queue = findQueues(engine, project)?.get(name);
  if (!queue) throw new IronError("QueueNotFound");
  return queue;
}
