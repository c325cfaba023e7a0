// What the command tells someone who is switching from another emulator.
import fs from "node:fs";
import path from "node:path";
import { PROTOCOLS } from "../protocols/parts";
import { UsageError } from "../util/errors";

const PREDECESSORS = PROTOCOLS.flatMap(({ predecessor }) => predecessor ?? []);

export function predecessorsHelp(): string {
  return PREDECESSORS.map(({ help }) => `\n${help}`).join("");
}

/** A container's command often starts with the old program's name. */
export function refusePredecessorsCommand(word: string): void {
  for (const { commands } of PREDECESSORS)
    if (Object.hasOwn(commands, word)) throw new UsageError(commands[word]);
}

export function noticesOfUnreadData(folder: string): string[] {
  return PREDECESSORS.filter(({ dataFile }) => fs.existsSync(path.join(folder, dataFile))).map(
    ({ dataNotice }) => `${path.resolve(folder)} ${dataNotice}`,
  );
}
