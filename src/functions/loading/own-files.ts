import path from "node:path";

/** An app's own files run again at each start. Packages and addons do not. */
export function isOwnFile(file: string, folder: string): boolean {
  return (
    path.isAbsolute(file) &&
    !file.endsWith(".node") &&
    !path.relative(folder, file).split(path.sep).includes("node_modules")
  );
}

export function isInside(file: string, folder: string): boolean {
  return file.startsWith(folder + path.sep);
}

/** By a file's real path: what it exports instead. */
export type Replacements = Map<string, object>;
