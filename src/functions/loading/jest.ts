// Jest has a module system of its own. This file must be loaded by it, so that `module.require` is Jest's.
import { UsageError } from "../../util/errors";
import { nodeGlobal } from "../../util/node";

export interface Jest {
  doMock(name: string, factory: () => unknown, options: { virtual: boolean }): unknown;
  isolateModulesAsync(work: () => Promise<void>): Promise<void>;
  unstable_mockModule(name: string, factory: () => unknown): unknown;
  unstable_unmockModule?(name: string): unknown;
}

export function findJest(entry: NodeJS.Module): Jest | undefined {
  try {
    return (entry.require("@jest/globals") as { jest: Jest }).jest;
  } catch {
    return undefined;
  }
}

/**
 * Jest's `require.cache` is a read-only view of a Map. Its public ways to run a file again also drop the test's mocks
 * or reload every package, and miss what a handler requires later. So this takes the Map from the view.
 */
export function jestsModules(view: object): Map<string, { exports: unknown }> {
  const { prototype } = nodeGlobal.Map;
  const has = Reflect.get(prototype, "has");
  const asked: Map<string, { exports: unknown }>[] = [];
  prototype.has = function (this: (typeof asked)[0], key: string) {
    asked.push(this);
    return has.call(this, key);
  };
  try {
    Reflect.has(view, "");
  } finally {
    prototype.has = has;
  }
  if (asked[0]) return asked[0];
  throw new UsageError("This release of Jest keeps its modules in a way that Queuestone does not know.");
}
