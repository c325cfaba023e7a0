// Putting messages on a queue, and the count of all that ever were.
import type { Engine } from "../../engine/engine";
import { DAY } from "../../util/units";
import { badRequest } from "./errors";
import { newMessageId } from "./ids";
import { MAX_PROJECTS } from "./limits";
import {
  findQueues,
  type IronDraft,
  type IronQueue,
  type IronQueues,
  isIronQueue,
  projectsIn,
  type PushProperties,
  queuesOf,
} from "./model";
import { applySettings, DEFAULT_SETTINGS } from "./settings";

/** For a memo that must last until it is forgotten. */
export const FOREVER_MS = 10_000 * 365 * DAY;
const TOTAL_KEY = "total";

export function openProject(engine: Engine, project: string): IronQueues {
  if (!findQueues(engine, project) && projectsIn(engine).length >= MAX_PROJECTS)
    throw badRequest(`There may be at most ${MAX_PROJECTS} projects.`);
  return queuesOf(engine, project);
}

export function draftOf(text: string, properties: PushProperties, delayMs = 0): IronDraft {
  const body = (properties.headers ?? properties.hops) ? { text, properties } : { text };
  return { body, options: { id: newMessageId(), delayMs } };
}

/** All or none, on a queue that is made if it is missing. Returns their ids. */
export function post(engine: Engine, project: string, name: string, drafts: IronDraft[]): string[] {
  const queues = openProject(engine, project);
  const existing = queues.get(name);
  return engine.usage.allOrNothing({ messages: drafts, queues: existing ? [] : [DEFAULT_SETTINGS] }, () => {
    const queue = existing ?? applySettings(queues, name, DEFAULT_SETTINGS);
    return drafts.map(({ body, options }) => queue.send(body, options).id);
  });
}

export function totalOf(queue: IronQueue): number {
  return (queue.recall(TOTAL_KEY) as number | undefined) ?? 0;
}

/** It follows events, so that seeds and moves count too. A memo is written without rewriting the settings. */
export function countArrivals(engine: Engine): void {
  engine.events.listenAtOnce(({ type, queue }) => {
    if (!isIronQueue(queue)) return;
    if (type === "sent" || type === "moved" || type === "dead-lettered") addToTotal(queue, 1);
    if (type !== "cleared") return;
    // The clear is about to drop the queue's memos.
    const total = totalOf(queue);
    void Promise.resolve().then(() => engine.failure || queue.isDeleted || addToTotal(queue, total));
  });
}

function addToTotal(queue: IronQueue, count: number): void {
  queue.remember(TOTAL_KEY, totalOf(queue) + count, FOREVER_MS);
}
