// Jest has a module system of its own. Its public ways to run a file again drop the test's mocks or reload every
// package, and miss what a handler loads later. So we find the Maps in which it keeps its modules.
import { UsageError } from "../../util/errors";
import { nodeGlobal } from "../../util/node";
import { randomUUID } from "../../util/random";

export interface Jest {
  doMock(name: string, factory: () => unknown, options: { virtual: boolean }): unknown;
}

/** `entry` is a module that Jest may have loaded. */
export function findJest(entry: NodeJS.Module): Jest | undefined {
  try {
    return (entry.require("@jest/globals") as { jest: Jest }).jest;
  } catch {
    return undefined;
  }
}

/** Its `require.cache` is a read-only view of the first. */
export function jestsCommonJs(view: object): Promise<Map<string, { exports: unknown }>> {
  const key = "queuestone";
  return mapUsedFor("has", key, () => key in view);
}

export function jestsEsModules(): Promise<Map<string, object>> {
  const url = `data:text/javascript,//${randomUUID()}`;
  return mapUsedFor("set", url, () => import(url));
}

/** The last on which `method` is called with `key` during `use`. */
async function mapUsedFor<Value>(
  method: "has" | "set",
  key: string,
  use: () => unknown,
): Promise<Map<string, Value>> {
  const { prototype } = nodeGlobal.Map;
  const original = Reflect.get(prototype, method) as (...args: unknown[]) => never;
  const used: Map<string, Value>[] = [];
  prototype[method] = function (this: Map<string, Value>, ...args: unknown[]) {
    if (args[0] === key) used.push(this);
    return original.apply(this, args);
  };
  try {
    await use();
  } finally {
    prototype[method] = original;
  }
  if (used.length > 0) return used.at(-1)!;
  throw new UsageError("This release of Jest keeps its modules in a way that Queuestone does not know.");
}
