// An import is too large for one step. Each of its queues therefore has a mark, which is stored together with
// each part and says how far it has come, so that any interruption can be resumed exactly.
import type { Queue } from "../../engine/queue";
import { plural } from "../../support/plural";
import { DAY } from "../../support/units";
import { ControlError } from "../../shapes/errors";
import type { Scope } from "../operations/scope";
import type { ImportStep, SeedOptions, SeedResult } from "../shapes";
import { type PlannedQueue, storePlanned } from "./plan";

interface Mark {
  id: string;
  stored: number;
}

const MARK_KEY = "import";
/** Further than the clock can go. */
const MARK_LIFE_MS = 8000 * 365 * DAY;

export function takeImportStep(
  scope: Scope,
  planned: PlannedQueue[],
  { id, step, offset = 0 }: ImportStep,
  options: SeedOptions,
): SeedResult {
  if (step === "begin") return begin(scope, planned, id, options);
  if (step === "continue") return storePart(scope, planned, { id, stored: offset }, options);
  for (const { existing } of planned)
    if (!options.dryRun && markOf(existing)?.id === id) existing!.forget(MARK_KEY);
  return { createdQueues: 0, skippedQueues: 0, messages: 0 };
}

function begin(
  scope: Scope,
  planned: PlannedQueue[],
  id: string,
  { skipExisting, dryRun }: SeedOptions,
): SeedResult {
  const marks = planned.map(({ existing }) => markOf(existing));
  const stored = planned.map(({ existing, place }, index) => {
    const mark = marks[index];
    if (!mark) return existing && skipExisting ? null : 0;
    if (mark.id === id) return mark.stored;
    throw new ControlError(
      "Conflict",
      `${place}: the import of another file stopped after ${plural(mark.stored, "message")} of this queue. ` +
        "Run that import again to finish it, or clear or delete the queue.",
    );
  });
  const wanted = planned.filter((_, index) => stored[index] !== null);
  const afterEach = (queue: Queue): void => setMark(queue, markOf(queue) ?? { id, stored: 0 });
  return {
    ...storePlanned(scope, planned, wanted, { dryRun, afterEach }),
    stored,
    isResumed: marks.some(Boolean),
  };
}

function storePart(
  scope: Scope,
  planned: PlannedQueue[],
  { id, stored }: Mark,
  { dryRun }: SeedOptions,
): SeedResult {
  const [part] = planned;
  const mark = markOf(part?.existing);
  if (!part || planned.length > 1 || mark?.id !== id || mark.stored !== stored)
    throw new ControlError(
      "Conflict",
      "The queue was cleared or deleted meanwhile, or the same import is running twice.",
    );
  const afterEach = (queue: Queue): void => setMark(queue, { id, stored: stored + part.drafts.length });
  return storePlanned(scope, planned, planned, { dryRun, afterEach });
}

function markOf(queue: Queue | undefined): Mark | undefined {
  return queue?.recall(MARK_KEY) as Mark | undefined;
}

function setMark(queue: Queue, mark: Mark): void {
  queue.remember(MARK_KEY, mark, MARK_LIFE_MS);
}
