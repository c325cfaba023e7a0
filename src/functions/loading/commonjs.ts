// Makes `require` run an app's own files again, in Node's cache of modules or in Jest's.
import path from "node:path";
import { builtin } from "../../util/node";
import { CORE_NAME, createCore, LIBRARY_NAME, processState } from "../core";
import { isInside, isOwnFile, type ModuleSystem, type Replacements } from "./own-files";

type CachedModule = { exports: unknown };
export type ModuleCache = Pick<Map<string, CachedModule>, "get" | "set" | "delete" | "keys">;

export const nodesModules = ((cache: Record<string, CachedModule | undefined>): ModuleCache => ({
  get: (file) => cache[file],
  set: (file, cached) => (cache[file] = cached) as never,
  delete: (file) => delete cache[file],
  keys: () => Object.keys(cache).values(),
}))(builtin("node:module").createRequire(__filename).cache);

/** This is bundled into dist/functions. */
const OWN_PACKAGE = path.join(__dirname, "../..");
const coreUsers = new WeakSet<object>();

/** As the real worker does. */
export function supplyCoreToNode(): void {
  if (processState.hasWrappedRequire) return;
  processState.hasWrappedRequire = true;
  const { prototype } = builtin("node:module");
  const original = Reflect.get(prototype, "require");
  prototype.require = function (this: NodeJS.Module, name: string): unknown {
    return name === CORE_NAME ? createCore() : original.call(this, name);
  };
}

export class CommonJsLoader implements ModuleSystem {
  constructor(
    private readonly folder: string,
    private readonly cache: ModuleCache,
    readonly require: NodeJS.Require,
  ) {}

  /** Also one outside its folder, as in a workspace. A linked copy of Queuestone looks like that too. */
  isTheApps(file: string): boolean {
    return isOwnFile(file, this.folder) && (isInside(file, this.folder) || !isInside(file, OWN_PACKAGE));
  }

  loaded(): [string, unknown][] {
    return [...this.cache.keys()].map((file) => [file, this.cache.get(file)!.exports]);
  }

  forget(replacements: Replacements): () => void {
    for (const file of [...this.cache.keys()]) if (this.isTheApps(file)) this.cache.delete(file);
    const seeded = [...replacements].map(([file, exports]) => {
      const cached = { id: file, filename: file, loaded: true, children: [], exports };
      this.cache.set(file, cached);
      return cached;
    });
    return () => seeded.forEach((one) => this.cache.get(one.id) === one && this.cache.delete(one.id));
  }

  run(file: string): void {
    this.require(file);
  }

  /** A copy that met a registration before it could have the core stays in its test mode, so it is loaded again once. */
  renewLibrary(): void {
    const file = this.libraryFile();
    const cached = file && this.cache.get(file);
    if (cached && !coreUsers.has(cached)) this.cache.delete(file);
  }

  /** After a load, which has given it the core. */
  keepLibrary(): void {
    const library = this.cache.get(this.libraryFile() ?? "");
    if (library) coreUsers.add(library);
  }

  /** Undefined for an app that is bundled with it. */
  libraryFile(): string | undefined {
    try {
      return this.require.resolve(LIBRARY_NAME);
    } catch {
      return undefined;
    }
  }
}
