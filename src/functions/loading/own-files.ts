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

/** One way of running files: `require` or `import`, in Node or in a test runner. */
export interface ModuleSystem {
  /** The files that it has run, with their exports, as far as it can tell. */
  loaded(): [string, unknown][];
  /** From now on the app's files run anew. Gives the way to take the replacements out again. */
  forget(replacements: Replacements): (() => void) | Promise<() => void>;
  run(file: string): unknown;
}
