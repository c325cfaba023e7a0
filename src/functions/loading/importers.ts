// The three ways to run an app's ES modules again: Node's, Vitest's and Jest's.
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { builtin } from "../../util/node";
import { processState, STATE_KEY } from "../core";
import type * as hooks from "./import-hooks";
import { jestsEsModules } from "./jest";
import type { ModuleSystem } from "./own-files";

/** As an ES module shows them. A plain object is its own default export, as it is for CommonJS. */
function namespaceOf(exports: object): Record<string, unknown> {
  return { default: exports, ...exports };
}

/** The URL of a module with these exports. It reads them from the global object, which Jest has its own of. */
function moduleFor(key: string, exports: object): string {
  const namespace = namespaceOf(exports);
  processState.replacements.set(key, namespace);
  Reflect.set(globalThis, Symbol.for(STATE_KEY), processState);
  const lines = Object.keys(namespace)
    .map((name) => JSON.stringify(name))
    .map((name, index) => `const _${index} = all[${name}]; export { _${index} as ${name} };`);
  const first = `const all = globalThis[Symbol.for("${STATE_KEY}")].replacements.get(${JSON.stringify(key)});`;
  return `data:text/javascript,${encodeURIComponent([first, ...lines].join("\n"))}`;
}

export function nodeImporter(folder: string): ModuleSystem {
  const nodeModule = builtin("node:module");
  const hooksFile = path.join(__dirname, "import-hooks.js");
  const { resolve, importInLoad } = nodeModule.createRequire(__filename)(hooksFile) as typeof hooks;
  if (!processState.hasImportHooks) {
    const { registerHooks } = nodeModule as { registerHooks?: (given: object) => void };
    if (registerHooks) registerHooks({ resolve });
    else nodeModule.register(pathToFileURL(hooksFile));
    processState.hasImportHooks = true;
  }
  const load: hooks.AppLoad = { id: String(++processState.loads), folder, replacements: {} };
  return {
    loaded: () => [],
    forget(replacements) {
      for (const [file, exports] of replacements)
        load.replacements[file] = moduleFor(`${load.id} ${file}`, exports);
      return () => replacements.forEach((_, file) => processState.replacements.delete(`${load.id} ${file}`));
    },
    run: (file) => importInLoad(load, pathToFileURL(file).href),
  };
}

type EvaluatedModules = Map<string, { exports?: unknown }>;
interface VitestWorker {
  moduleCache?: EvaluatedModules;
  evaluatedModules?: { idToModuleMap: EvaluatedModules };
}

/** By file: what was last put in its place. A later start may have replaced it again. */
const vitestMocks = new Map<string, object>();

export function findVitest(): VitestWorker | undefined {
  return Reflect.get(globalThis, "__vitest_worker__") as VitestWorker | undefined;
}

/** Through Vitest, so that its mocks and its TypeScript apply. */
export async function vitestImporter({ evaluatedModules, moduleCache }: VitestWorker): Promise<ModuleSystem> {
  const { vi } = await import("vitest");
  const modules = evaluatedModules?.idToModuleMap ?? moduleCache ?? [];
  const unmock = (file: string): void => void (vitestMocks.delete(file) && vi.doUnmock(file));
  return {
    loaded: () =>
      [...modules]
        .filter(([, { exports }]) => exports)
        .map(([id, { exports }]) => [path.normalize(id), exports]),
    forget(replacements) {
      for (const file of vitestMocks.keys()) if (!replacements.has(file)) unmock(file);
      for (const [file, exports] of replacements) {
        vitestMocks.set(file, exports);
        vi.doMock(file, () => namespaceOf(exports));
      }
      vi.resetModules();
      return () => replacements.forEach((exports, file) => vitestMocks.get(file) === exports && unmock(file));
    },
    run: (file) => vi.importActual(file),
  };
}

/** Only under --experimental-vm-modules. Jest 29 keeps a module by its path, and later releases by its URL. */
export async function jestImporter(isTheApps: (file: string) => boolean): Promise<ModuleSystem> {
  const modules = (await jestsEsModules()) as Map<string, { status?: string; namespace?: unknown }>;
  const fileOf = (key: string): string => (key.startsWith("file:") ? fileURLToPath(key) : key);
  const id = ++processState.loads;
  return {
    loaded: () =>
      [...modules]
        .filter(([, { status }]) => status === "evaluated")
        .map(([key, { namespace }]) => [fileOf(key), namespace]),
    async forget(replacements) {
      for (const key of modules.keys()) if (isTheApps(fileOf(key))) modules.delete(key);
      const seeded = new Map<string, object>();
      for (const [file, exports] of replacements) {
        const url = moduleFor(`${id} ${file}`, exports);
        await import(url);
        processState.replacements.delete(`${id} ${file}`);
        for (const key of [file, pathToFileURL(file).href]) seeded.set(key, modules.get(url)!);
      }
      seeded.forEach((replacement, key) => modules.set(key, replacement));
      return () =>
        seeded.forEach((replacement, key) => modules.get(key) === replacement && modules.delete(key));
    },
    run: (file) => import(file),
  };
}
