import { RequestFields } from "../input";
import { DEFAULTS } from "../limits";
import { findQueues, type IronQueue, projectOf } from "../model";
import { openProject, totalOf } from "../posting";
import { applySettings, changeSettings } from "../settings";
import { type IronMqCall, type ResponseBody, queueOf } from "./call";

export function listQueues({ engine, project, query }: IronMqCall): ResponseBody {
  const count = query.integer("per_page") ?? DEFAULTS.per_page;
  const previous = query.text("previous");
  const queues: { name: string }[] = [];
  for (const { name } of findQueues(engine, project)?.list(query.text("prefix"), previous) ?? []) {
    if (name !== previous && queues.push({ name }) === count) break;
  }
  return { queues };
}

export function putQueue(call: IronMqCall): ResponseBody {
  return { queue: describe(configure(call)) };
}

export function updateQueue(call: IronMqCall): ResponseBody {
  queueOf(call);
  configure(call);
  return getQueue(call);
}

export function getQueue(call: IronMqCall): ResponseBody {
  const queue = queueOf(call);
  const { ready, delayed, leased } = queue.counts();
  return { queue: { ...describe(queue), size: ready + delayed + leased, total_messages: totalOf(queue) } };
}

export function deleteQueue(call: IronMqCall): ResponseBody {
  const queue = queueOf(call);
  openProject(call.engine, call.project).delete(queue);
  return { msg: "Deleted" };
}

export function clearMessages(call: IronMqCall): ResponseBody {
  queueOf(call).clear();
  return { msg: "Cleared" };
}

function configure(call: IronMqCall): IronQueue {
  const { engine, project, name, input } = call;
  const current = findQueues(engine, project)?.get(name)?.attributes;
  const settings = changeSettings(current, input.object("queue") ?? new RequestFields({}), call);
  return applySettings(openProject(engine, project), name, settings);
}

function describe(queue: IronQueue): object {
  return { project_id: projectOf(queue), name: queue.name, ...queue.attributes };
}
