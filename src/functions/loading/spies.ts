// A spy on a module that the test imported would be lost when the app runs that file again, and the real code would
// be called. So such a module is kept.
import type { Replacements } from "./own-files";

/** The copy of each file that was there before an app first ran it again. The test may still hold it. */
const firstCopies = new Map<string, unknown>();

/** `loaded` are the files that have run, with their exports. */
export function modulesWithSpies(
  loaded: [string, unknown][],
  isTheApps: (file: string) => boolean,
): Replacements {
  const own = loaded.filter(([file]) => isTheApps(file));
  for (const [file, exports] of own) if (!firstCopies.has(file)) firstCopies.set(file, exports);
  const copies = [...own, ...firstCopies].filter(([file, exports]) => isTheApps(file) && hasSpy(exports, 3));
  return new Map(copies as [string, object][]);
}

/** Deep enough for a method of an exported object or class. */
function hasSpy(value: unknown, depth: number): boolean {
  if (Object(value) !== value || depth === 0 || ArrayBuffer.isView(value)) return false;
  return Object.getOwnPropertyNames(value).some((name) => {
    const member = memberOf(value as object, name);
    return isSpy(member) || (name !== "constructor" && !Array.isArray(member) && hasSpy(member, depth - 1));
  });
}

/** Only a module's own getters are called: compilers write its exports that way. */
function memberOf(owner: object, name: string): unknown {
  try {
    const isModule = "__esModule" in owner || Reflect.get(owner, Symbol.toStringTag) === "Module";
    return isModule ? Reflect.get(owner, name) : Object.getOwnPropertyDescriptor(owner, name)?.value;
  } catch {
    return undefined;
  }
}

/** Jest's and Vitest's, sinon's, and those of node:test. */
function isSpy(value: unknown): boolean {
  return (
    typeof value === "function" &&
    ["_isMockFunction", "isSinonProxy", "mock"].some((mark) => Reflect.get(value, mark))
  );
}
