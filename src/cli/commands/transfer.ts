import fs from "node:fs";
import type { Emulator } from "../../control/client/handle";
import { checkShape } from "../../control/input";
import { object, seedFields } from "../../control/schemas";
import { toYaml, withSeedFile } from "../../control/seeds/file";
import { sectionsOf, seedWith } from "../../control/seeds/sections";
import type { NewMessage, QueueLocation, Seed, SeedQueue } from "../../control/types";
import { codeOf, messageOf, UsageError } from "../../support/errors";
import { plural } from "../../support/plural";
import { Progress } from "../output";
import { partsOf } from "./parts";
import type { Session } from "./session";

/** Some of one queue's messages. */
interface Part {
  name: string;
  location: QueueLocation;
  messages: NewMessage[];
  /** The position of the first in the queue's whole list. */
  offset: number;
  attributes: SeedQueue["attributes"];
}

export async function exportTo({ emulator, show }: Session, file: string | undefined): Promise<void> {
  const total = (await emulator.queues()).reduce((sum, { counts }) => sum + counts.total, 0);
  const progress = new Progress("Exported", total);
  let messages = 0;
  const seed = await emulator.export({ onProgress: (done) => progress.update((messages = done)) });
  progress.finish();
  const text = /\.ya?ml$/i.test(file ?? "") ? toYaml(seed) : `${JSON.stringify(seed, undefined, 2)}\n`;
  if (file === undefined) return void process.stdout.write(text);
  try {
    fs.writeFileSync(file, text);
  } catch (error) {
    throw new UsageError(`Cannot write the export: ${messageOf(error)}`);
  }
  show({ file, messages }, () => `Exported ${plural(messages, "message")} to ${file}.`);
}

/** A seed of any size. The server checks all of it before it is asked to apply any. */
export function importFrom(
  { emulator, show }: Session,
  file: string,
  { skipExisting }: { skipExisting?: boolean },
): Promise<void> {
  return withSeedFile(file, async (seed) => {
    checkShape(seed, object(seedFields));
    const parts = takeMessagesOut(seed);
    await emulator.seed(seed, { dryRun: true });
    await withProgress("Checked", parts, (part) => check(emulator, part));

    const wanted: Part[] = [];
    for (const part of parts) if (!skipExisting || !(await exists(emulator, part))) wanted.push(part);
    const result = await emulator.seed(seed, { skipExisting });
    await withProgress("Imported", wanted, async ({ name, location, messages }) => {
      await emulator.queue(name, location).send(messages);
      result.messages += messages.length;
    });
    const skipped =
      result.skippedQueues > 0 ? `, and left ${plural(result.skippedQueues, "queue")} as found` : "";
    show(
      result,
      () =>
        `Created ${plural(result.createdQueues, "queue")} and sent ${plural(result.messages, "message")}${skipped}.`,
    );
  });
}

function takeMessagesOut(seed: Seed): Part[] {
  const parts: Part[] = [];
  for (const { location, queues } of sectionsOf(seed)) {
    for (const [name, description] of Object.entries(queues)) {
      let offset = 0;
      for (const messages of partsOf(description?.messages ?? [])) {
        // Its dead-letter queue is checked with the whole seed, and is not in this part.
        parts.push({
          name,
          location,
          messages,
          offset,
          attributes: description?.attributes && { ...description.attributes, RedrivePolicy: "" },
        });
        offset += messages.length;
      }
      delete description?.messages;
    }
  }
  return parts;
}

async function check(
  emulator: Emulator,
  { name, location, messages, offset, attributes }: Part,
): Promise<void> {
  await emulator
    .seed(seedWith(location, { [name]: { attributes, messages } }), { dryRun: true })
    .catch((error: Error) => {
      error.message = error.message.replace(
        /messages\[(\d+)\]/,
        (_, index) => `messages[${Number(index) + offset}]`,
      );
      throw error;
    });
}

function exists(emulator: Emulator, { name, location }: Part): Promise<boolean> {
  return emulator
    .queue(name, location)
    .info()
    .then(
      () => true,
      (error: Error) => (codeOf(error) === "NotFound" ? false : Promise.reject(error)),
    );
}

async function withProgress(verb: string, parts: Part[], work: (part: Part) => Promise<void>): Promise<void> {
  const progress = new Progress(
    verb,
    parts.reduce((sum, { messages }) => sum + messages.length, 0),
  );
  let done = 0;
  for (const part of parts) {
    await work(part);
    progress.update((done += part.messages.length));
  }
  progress.finish();
}
