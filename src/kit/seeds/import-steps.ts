// An import is too large for one step. Each of its queues therefore has a record of progress, which is
// stored together with each part, so that any interruption can be resumed exactly.
import type { Queue } from "../../engine/queue";
import { WorkSlicer } from "../../util/slices";
import { plural } from "../../util/plural";
import { END_OF_TIME } from "../../util/units";
import { ControlError } from "../../util/control-error";
import type { Scope } from "../scope";
import type { ImportStep, SeedOptions, SeedResult } from "./schemas";
import type { QueueChange } from "./changes";
import { type PlannedQueue, resultOf } from "./plan";
import { storeChanges, storeInOneStep } from "./storing";

interface ImportProgress {
  id: string;
  stored: number;
}

const PROGRESS_KEY = "import";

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
    if (progressOf(existing)?.id === id) existing!.forget(PROGRESS_KEY);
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
  const progresses = planned.map(({ existing }) => progressOf(existing));
  const stored = planned.map(({ existing, path }, index) => {
    const progress = progresses[index];
    if (!progress) return existing && skipExisting ? null : 0;
    if (progress.id === id) return progress.stored;
    throw new ControlError(
      "Conflict",
      `${path}: the import of another file stopped after ${plural(progress.stored, "message")} of this queue. ` +
        "Run that import again to finish it, or clear or delete the queue.",
    );
  });
  const wanted = planned.filter((_, index) => stored[index] !== null);
  const result = resultOf(planned, wanted);
  const changes = wanted.map(({ existing, change }) =>
    progressOf(existing) ? change : withProgress(change, { id, stored: 0 }),
  );
  if (!dryRun) await storeChanges(scope, changes);
  return { ...result, stored, isResumed: progresses.some(Boolean) };
}

/** In the step that checks the progress, so that no part can be stored twice. */
function storePart(
  scope: Scope,
  planned: PlannedQueue[],
  id: string,
  offsets: number[],
  { dryRun }: SeedOptions,
): SeedResult {
  const changes = planned.map(({ existing, change }, index) => {
    const progress = progressOf(existing);
    if (progress?.id === id && progress.stored === offsets[index])
      return withProgress(
        { ...change, shape: undefined },
        { id, stored: progress.stored + change.drafts.length },
      );
    throw new ControlError(
      "Conflict",
      `The queue "${change.name}" was cleared or deleted meanwhile, or the same import is running twice.`,
    );
  });
  const result = resultOf(planned, planned);
  if (!dryRun) storeInOneStep(scope, changes);
  return result;
}

function progressOf(queue: Queue | undefined): ImportProgress | undefined {
  return queue?.isDeleted === false ? (queue.recall(PROGRESS_KEY) as ImportProgress | undefined) : undefined;
}

function withProgress(change: QueueChange, progress: ImportProgress): QueueChange {
  return { ...change, memo: { key: PROGRESS_KEY, value: progress, expiresAt: END_OF_TIME } };
}
