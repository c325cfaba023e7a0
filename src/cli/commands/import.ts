import type { Command } from "commander";
import { type SeedFile, withSeedFile } from "../../kit/seeds/file";
import { type ImportStep, type Seed, seed as seedSchema } from "../../kit/seeds/schemas";
import { entriesOf } from "../../kit/seeds/sections";
import { ControlError } from "../../util/control-error";
import { messageOf, UsageError } from "../../util/errors";
import { plural } from "../../util/plural";
import { nextLoopTurn, sleep } from "../../util/real-time";
import { checkSchema } from "../../util/schema/mismatch";
import { type CommandArguments, addClientCommand } from "../client-command";
import {
  type ImportedQueue,
  type MessageRange,
  rethrowWithPathInFile,
  seedOf,
  unstoredParts,
} from "../import-parts";
import { interruptibly } from "../interruption";
import { messagesOutOf, MessageProgress } from "../output";
import type { Session } from "../session";

const MESSAGES_BETWEEN_PAUSES = 5000;
const QUEUES_SHOWN = 10;

export function addTo(program: Command): void {
  const command = addClientCommand(program, "import <file>", "apply a JSON or YAML seed", importFrom);
  command.option("--skip-existing", "leave the queues that exist as they are");
}

/** A seed of any size. The server checks all of it before it is asked to apply any. */
function importFrom(
  session: Session,
  [name]: CommandArguments,
  { skipExisting }: { skipExisting?: boolean },
): Promise<void> {
  return interruptibly(async (signal) => {
    const job = new SeedImporter(session, signal, skipExisting);
    try {
      await withSeedFile(name, (file) => job.run(file));
    } catch (error) {
      throw new UsageError(`${messageOf(error).replace(/\.?$/, ".")} ${job.describeState()}`);
    }
  });
}

class SeedImporter {
  private outline: Seed = {};
  /** By the path of their messages, in the order of the outline. */
  private readonly queues = new Map<string, ImportedQueue>();
  /** The paths of the lists of messages, in the order of the file. */
  private readonly totals = new Map<string, number>();
  private id = "";
  private hasBegun = false;
  private hasMetConflict = false;
  /** What the server was last asked to store, unless it has answered. */
  private unanswered: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly signal: AbortSignal,
    private readonly skipExisting: boolean | undefined,
  ) {}

  async run(file: SeedFile): Promise<void> {
    await this.readOutline(file);
    const { transport, show } = this.session;
    const beginning = { ...this.outline, skipExisting: this.skipExisting, import: this.step("begin") };
    await transport.call("applySeed", { ...beginning, dryRun: true });
    await this.forEachPart(file, "Checked", (part) => this.check(part));

    const begun = await this.change("the queues", () => transport.call("applySeed", beginning));
    this.hasBegun = true;
    for (const [index, queue] of [...this.queues.values()].entries())
      queue.stored = begun.stored![index] ?? null;
    const earlier = this.sum("stored");
    await this.forEachPart(file, "Imported", (part) => this.store(part));

    const { createdQueues, skippedQueues, isResumed } = begun;
    const messages = this.sum("stored") - earlier;
    const resumed = isResumed
      ? `Finished an interrupted import, which had stored ${plural(earlier, "message")}. `
      : "";
    const skipped = skippedQueues > 0 ? `, and left ${plural(skippedQueues, "queue")} as found` : "";
    show(
      { createdQueues, skippedQueues, messages, resumedAfter: isResumed ? earlier : undefined },
      () =>
        `${resumed}Created ${plural(createdQueues, "queue")} and sent ${plural(messages, "message")}${skipped}.`,
    );
    // After the report, so that an import that was killed without one can always be run again.
    await transport.call("applySeed", { ...this.outline, import: this.step("finish") });
  }

  describeState(): string {
    // Someone else has changed the queues, so what this import has stored says nothing of them.
    if (this.hasBegun && this.hasMetConflict)
      return "The import is unfinished. Run it again to store what is missing.";
    const doubt =
      this.unanswered && ` The server did not answer for ${this.unanswered}, which it may have stored.`;
    if (!this.hasBegun) return doubt ? `No message was sent.${doubt}` : "Nothing was applied.";
    const unfinished = [...this.queues.values()].filter(
      ({ stored, total }) => stored !== null && stored < total,
    );
    const shown = unfinished
      .slice(0, QUEUES_SHOWN)
      .map(({ path, stored, total }) => `${path} has ${messagesOutOf(stored!, total)}`);
    if (unfinished.length > shown.length)
      shown.push(`and ${plural(unfinished.length - shown.length, "more queue")}`);
    const details = shown.length > 0 ? ` Unfinished: ${shown.join(", ")}.` : "";
    return (
      `The queues exist, and ${messagesOutOf(this.sum("stored"), this.sum("total"))} are stored.${details}${doubt ?? ""} ` +
      "Run the same import again to finish it, without duplicates."
    );
  }

  private async readOutline(file: SeedFile): Promise<void> {
    const stream = file.stream();
    let next = stream.next();
    for (let count = 1; !next.done; count++) {
      const { listPath } = next.value;
      this.totals.set(listPath, (this.totals.get(listPath) ?? 0) + 1);
      if (count % MESSAGES_BETWEEN_PAUSES === 0) await this.stopIfInterrupted();
      next = stream.next();
    }
    this.outline = next.value;
    checkSchema(this.outline, seedSchema);
    for (const entry of entriesOf(this.outline)) {
      const listPath = `${entry.path}.messages`;
      this.queues.set(listPath, { ...entry, total: this.totals.get(listPath) ?? 0, stored: 0 });
    }
    this.id = file.hash();
  }

  private async forEachPart(
    file: SeedFile,
    verb: string,
    work: (part: MessageRange[]) => Promise<void>,
  ): Promise<void> {
    const progress = new MessageProgress(verb, this.sum("total"));
    const inFileOrder = new Map([...this.totals.keys()].map((path) => [path, this.queues.get(path)!]));
    let done = this.sum("stored");
    let working: Promise<void> | undefined;
    try {
      // Each part is read while the server works on the one before.
      for (const part of unstoredParts(file, inFileOrder)) {
        await working;
        await this.stopIfInterrupted();
        working = work(part).then(() => progress.update((done += countOf(part))));
        await Promise.race([working, sleep(1)]);
      }
    } finally {
      await Promise.resolve(working).finally(() => progress.finish());
    }
  }

  private async check(part: MessageRange[]): Promise<void> {
    // A dead-letter queue is checked with the outline, and may not be in this part.
    const { seed, located } = seedOf(part, ({ attributes }) => ({
      attributes: attributes && { ...attributes, RedrivePolicy: "" },
    }));
    await this.session.transport
      .call("applySeed", { ...seed, dryRun: true, skipExisting: true })
      .catch((error: Error) => rethrowWithPathInFile(error, located));
  }

  private async store(part: MessageRange[]): Promise<void> {
    const { seed, located } = seedOf(part, () => ({}));
    const step = { ...this.step("continue"), offsets: located.map(({ range }) => range.offset) };
    await this.change(`the next ${plural(countOf(part), "message")}`, () =>
      this.session.transport.call("applySeed", { ...seed, import: step }),
    ).catch((error: Error) => rethrowWithPathInFile(error, located));
    for (const { queue, messages, offset } of part) queue.stored = offset + messages.length;
  }

  private async change<Result>(target: string, request: () => Promise<Result>): Promise<Result> {
    await this.stopIfInterrupted();
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof ControlError)) this.unanswered = target;
      else this.hasMetConflict = error.code === "Conflict";
      throw error;
    }
  }

  private async stopIfInterrupted(): Promise<void> {
    await nextLoopTurn();
    this.signal.throwIfAborted();
  }

  private step(step: ImportStep["step"]): ImportStep {
    return { id: this.id, step };
  }

  private sum(field: "stored" | "total"): number {
    return [...this.queues.values()].reduce(
      (sum, queue) => sum + (queue.stored === null ? 0 : queue[field]!),
      0,
    );
  }
}

function countOf(part: MessageRange[]): number {
  return part.reduce((total, { messages }) => total + messages.length, 0);
}
