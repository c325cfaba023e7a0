// The three ways to run an app's ES modules again: Node's, Vitest's and Jest's.
import path from "node:path";
import { pathToFileURL } from "node:url";
import { builtin } from "../../util/node";
import { processState, STATE_KEY } from "../core";
import type * as hooks from "./import-hooks";
import type { Jest } from "./jest";
import type { Replacements } from "./own-files";

export interface Importer {
  /** The files that it has run, with their exports, if it can tell. */
  loaded?(): [string, unknown][];
  /** Runs `load`, in which each file that is imported runs anew. Returns the way to take the replacements out again. */
  anew(
    replacements: Replacements,
    load: (importFile: (file: string) => Promise<unknown>) => Promise<void>,
  ): Promise<() => void>;
}

/** As an ES module shows them. A plain object is its own default export, as it is for CommonJS. */
function namespaceOf(exports: object): Record<string, unknown> {
  return { default: exports, ...exports };
}

export function nodeImporter(folder: string): Importer {
  const nodeModule = builtin("node:module");
  const hooksFile = path.join(__dirname, "import-hooks.js");
  const { resolve, importInLoad } = nodeModule.createRequire(__filename)(hooksFile) as typeof hooks;
  if (!processState.hasImportHooks) {
    const { registerHooks } = nodeModule as { registerHooks?: (given: object) => void };
    if (registerHooks) registerHooks({ resolve });
    else nodeModule.register(pathToFileURL(hooksFile));
    processState.hasImportHooks = true;
  }
  return {
    async anew(given, load) {
      const id = String(++processState.loads);
      const replacements = Object.fromEntries(
        [...given].map(([file, exports]) => [file, moduleFor(`${id} ${file}`, namespaceOf(exports))]),
      );
      await load((file) => importInLoad({ id, folder, replacements }, pathToFileURL(file).href));
      return () => [...given.keys()].forEach((file) => processState.replacements.delete(`${id} ${file}`));
    },
  };
}

/** The URL of a module with these exports. */
function moduleFor(key: string, namespace: Record<string, unknown>): string {
  processState.replacements.set(key, namespace);
  const lines = Object.keys(namespace)
    .map((name) => JSON.stringify(name))
    .map((name, index) => `const _${index} = all[${name}]; export { _${index} as ${name} };`);
  const first = `const all = globalThis[Symbol.for("${STATE_KEY}")].replacements.get(${JSON.stringify(key)});`;
  return `data:text/javascript,${encodeURIComponent([first, ...lines].join("\n"))}`;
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
export async function vitestImporter({ evaluatedModules, moduleCache }: VitestWorker): Promise<Importer> {
  const { vi } = await import("vitest");
  const modules: EvaluatedModules = evaluatedModules?.idToModuleMap ?? moduleCache ?? new Map();
  const unmock = (file: string): void => void (vitestMocks.delete(file) && vi.doUnmock(file));
  return {
    loaded: () =>
      [...modules].flatMap(([id, { exports }]) =>
        exports ? [[path.normalize(id), exports] as [string, unknown]] : [],
      ),
    async anew(replacements, load) {
      for (const file of vitestMocks.keys()) if (!replacements.has(file)) unmock(file);
      for (const [file, exports] of replacements) {
        vitestMocks.set(file, exports);
        vi.doMock(file, () => namespaceOf(exports));
      }
      vi.resetModules();
      await load((file) => vi.importActual(file));
      return () => replacements.forEach((exports, file) => vitestMocks.get(file) === exports && unmock(file));
    },
  };
}

/** Only under --experimental-vm-modules. */
export function jestImporter(jest: Jest): Importer {
  return {
    async anew(replacements, load) {
      await jest.isolateModulesAsync(async () => {
        for (const [file, exports] of replacements)
          jest.unstable_mockModule(file, () => namespaceOf(exports));
        try {
          await load((file) => import(file));
        } finally {
          for (const file of replacements.keys()) jest.unstable_unmockModule?.(file);
        }
      });
      return () => {};
    },
  };
}
