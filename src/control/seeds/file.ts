import fs from "node:fs";
import yaml from "js-yaml";
import { codeOf, messageOf } from "../../support/errors";
import { invalid } from "../errors";
import type { Seed } from "../types";
import { parseAsTyped } from "./parse";

/** `use` checks the seed's shape. Its complaints get the file's name. */
export async function withSeedFile<Result>(
  file: string,
  use: (seed: Seed) => Promise<Result>,
): Promise<Result> {
  try {
    return await use(readSeedFile(file));
  } catch (error) {
    throw codeOf(error) === "InvalidInput" ? invalid(file, messageOf(error)) : error;
  }
}

function readSeedFile(file: string): Seed {
  try {
    return parseAsTyped(new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(file)));
  } catch (error) {
    throw invalid("", describe(error));
  }
}

export function toYaml(seed: Seed): string {
  return yaml.dump(seed, { lineWidth: -1, noRefs: true });
}

function describe(error: unknown): string {
  if (codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA")
    return "it is not UTF-8. Save it again in that encoding.";
  if (!(error instanceof yaml.YAMLException) || !error.mark) return messageOf(error);
  return `line ${error.mark.line + 1}, column ${error.mark.column + 1}: ${error.reason}.`;
}
