// An import is too large for one step. Each of its queues therefore has a mark, which is stored together with
// each part and says how far it has come, so that any interruption can be resumed exactly.
import type { Queue } from "../../engine/queue";
import { WorkSlicer } from "../../util/slices";
import { plural } from "../../util/plural";
import { END_OF_TIME } from "../../util/units";
import { ControlError } from "../../util/control-error";
import type { Scope } from "../scope";
import type { ImportStep, SeedOptions, SeedResult } from "./schemas";
import type { Change } from "./changes";
import { type PlannedQueue, resultOf } from "./plan";
import { storeChanges, storeInOneStep } from "./storing";

interface Mark {
  id: string;
  stored: number;
}

const MARK_KEY = "import";

export async function takeImportStep(
  scope: Scope,
  planned: PlannedQueue[],
  { id, step, offsets = [] }: ImportStep,
  options: SeedOptions,
): Promise<SeedResult> {
  if (step === "begin") return begin(scope, planned, id, options);
  if (step === "continue") return storePart(scope, planned, id, offsets, options);
  const slicer = new WorkSlicer();
  for (const { existing } of options.dryRun ? [] : planned) {
    if (markOf(existing)?.id === id) existing!.forget(MARK_KEY);
    if (slicer.spend()) await scope.sandbox.engine.written();
  }
  return { createdQueues: 0, skippedQueues: 0, messages: 0 };
}

async function begin(
  scope: Scope,
  planned: PlannedQueue[],
  id: string,
  { skipExisting, dryRun }: SeedOptions,
): Promise<SeedResult> {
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
  const result = resultOf(planned, wanted);
  const changes = wanted.map(({ existing, change }) =>
    markOf(existing) ? change : marked(change, { id, stored: 0 }),
  );
  if (!dryRun) await storeChanges(scope, changes);
  return { ...result, stored, isResumed: marks.some(Boolean) };
}

/** In the step that checks the marks, so that no part can be stored twice. */
function storePart(
  scope: Scope,
  planned: PlannedQueue[],
  id: string,
  offsets: number[],
  { dryRun }: SeedOptions,
): SeedResult {
  const changes = planned.map(({ existing, change }, index) => {
    const mark = markOf(existing);
    if (mark?.id === id && mark.stored === offsets[index])
      return marked({ ...change, shape: undefined }, { id, stored: mark.stored + change.drafts.length });
    throw new ControlError(
      "Conflict",
      `The queue "${change.name}" was cleared or deleted meanwhile, or the same import is running twice.`,
    );
  });
  const result = resultOf(planned, planned);
  if (!dryRun) storeInOneStep(scope, changes);
  return result;
}

function markOf(queue: Queue | undefined): Mark | undefined {
  return queue?.isDeleted === false ? (queue.recall(MARK_KEY) as Mark | undefined) : undefined;
}

function marked(change: Change, mark: Mark): Change {
  return { ...change, memo: { key: MARK_KEY, value: mark, expiresAt: END_OF_TIME } };
}
