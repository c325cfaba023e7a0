import { badRequest, IronError } from "../errors";
import type { IronQueue, PushSettings, Subscriber } from "../model";
import { progressOf, statusOf } from "../push/progress";
import { recordOf } from "../push/records";
import { distinctSubscribers, readSubscribers } from "../settings";
import { type IronMqCall, type ResponseBody, queueOf } from "./call";

export function addSubscribers(call: IronMqCall): ResponseBody {
  return changeSubscribers(call, (current) => [...current, ...givenIn(call)]);
}

export function replaceSubscribers(call: IronMqCall): ResponseBody {
  return changeSubscribers(call, () => givenIn(call));
}

export function removeSubscribers(call: IronMqCall): ResponseBody {
  const entries = call.input.list("subscribers") ?? call.input.missing("subscribers");
  const names = entries.map((entry) => entry.filled("name") ?? entry.missing("name"));
  return changeSubscribers(call, (current) => current.filter(({ name }) => !names.includes(name)));
}

export function getPushStatuses(call: IronMqCall): ResponseBody {
  const queue = queueOf(call);
  const { subscribers, retries } = pushSettingsOf(queue);
  const message = queue.find(call.id);
  const progress = message ? progressOf(queue, call.id) : recordOf(queue, call.id)?.progress;
  if (!progress) throw new IronError("MessageNotFound");
  const statuses = subscribers.map(({ name, url }) => {
    const { tries, status, code, msg, triedAt } = statusOf(progress, name);
    const retriesUsed = Math.max(0, (status === "deleted" ? tries : progress.rounds) - 1);
    return {
      name,
      url,
      tries,
      retries_remaining: Math.max(0, retries - retriesUsed),
      status,
      status_code: code,
      msg,
      last_try_at:
        triedAt && new Date(call.engine.clock.toCalendar(triedAt)).toISOString().replace(/\.\d+/, ""),
    };
  });
  return { subscribers: statuses };
}

function changeSubscribers(call: IronMqCall, change: (current: Subscriber[]) => Subscriber[]): ResponseBody {
  const queue = queueOf(call);
  const push = pushSettingsOf(queue);
  const subscribers = distinctSubscribers(change(push.subscribers));
  queue.setAttributes({ ...queue.attributes, push: { ...push, subscribers } });
  return { msg: "Updated" };
}

function givenIn(call: IronMqCall): Subscriber[] {
  return readSubscribers(call.input, call) ?? call.input.missing("subscribers");
}

function pushSettingsOf({ attributes: { push } }: IronQueue): PushSettings {
  if (!push) throw badRequest("A pull queue has no subscribers.");
  return push;
}
