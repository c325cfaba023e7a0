// Reads an app's folder: package.json, host.json and local.settings.json.
import fs from "node:fs";
import path from "node:path";
import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { globSync } from "tinyglobby";
import { codeOf, messageOf, UsageError } from "../util/errors";
import { isFields, type Fields } from "../util/json";
import { utf8Of } from "../util/utf8";
import { fieldOf } from "./json";

export interface Project {
  folder: string;
  /** What `main` matches, in order. */
  entryFiles: string[];
  isModule: boolean;
  hostJson: Fields;
  localSettings: Record<string, string>;
}

export function readProject(given: string, main: string | undefined): Project {
  const manifest = readJson(path.resolve(given, "package.json"));
  if (!manifest)
    throw new UsageError(
      `There is no package.json in ${path.resolve(given)}. Give the app's folder, which also has its host.json.`,
    );
  const folder = fs.realpathSync(given);
  return {
    folder,
    entryFiles: entryFilesOf(folder, main ?? manifest.main),
    isModule: manifest.type === "module",
    hostJson: readJson(path.join(folder, "host.json")) ?? {},
    localSettings: settingsIn(path.join(folder, "local.settings.json")),
  };
}

function entryFilesOf(folder: string, main: unknown): string[] {
  if (typeof main !== "string" || main === "")
    throw new UsageError(
      `The package.json in ${folder} has no "main". Programming model v4 needs one, such as "src/functions/*.js". ` +
        "Apps of model v3, with a function.json for each function, are not supported.",
    );
  const files = globSync(main, { cwd: folder, absolute: true });
  if (files.length > 0) return files.sort().map((file) => fs.realpathSync(file));
  throw new UsageError(
    `Worker was unable to load entry point "${main}": Found zero files matching the supplied pattern in ${folder}. ` +
      "If the app is in TypeScript, build it first.",
  );
}

function settingsIn(file: string): Record<string, string> {
  const content = readJson(file);
  if (fieldOf(content, "IsEncrypted") === true)
    throw new UsageError(`${file} is encrypted. Run "func settings decrypt" first.`);
  const section = (name: string, prefix: string): [string, string][] => {
    const values = fieldOf(content, name) ?? {};
    if (!isFields(values)) throw new UsageError(`In ${file}, "${name}" must be an object of settings.`);
    return Object.entries(values).flatMap(([key, given]) => {
      const value = (prefix && fieldOf(given, "ConnectionString")) || given;
      if (value === null) return [];
      if (typeof value === "object")
        throw new UsageError(
          `In ${file}, the setting "${key}" must be text. Write a nested one as "${key}__name".`,
        );
      return [[prefix + key, `${value as string}`]];
    });
  };
  return Object.fromEntries([
    ...section("Values", ""),
    ...section("ConnectionStrings", "ConnectionStrings:"),
  ]);
}

/** With comments and trailing commas, as the host allows. An error never repeats the text, which may hold a key. */
function readJson(file: string): Fields | undefined {
  const text = readText(file);
  if (text === undefined) return undefined;
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    const reason = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw new UsageError(`${file} is not JSON: ${reason} in line ${line}.`);
  }
  if (!isFields(value)) throw new UsageError(`${file} must hold a JSON object.`);
  return value;
}

function readText(file: string): string | undefined {
  let bytes: Buffer;
  try {
    bytes = fs.readFileSync(file);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw new UsageError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  const text = utf8Of(bytes);
  if (text === undefined) throw new UsageError(`${file} is not UTF-8. Save it again in that encoding.`);
  return text;
}
