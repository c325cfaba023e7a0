// Runs an app's files anew at each start, as a new process would: what they build at the top then has this start's
// settings, and what they keep in memory is lost in a crash.
import fs from "node:fs";
import path from "node:path";
import { messageOf, UsageError } from "../../util/errors";
import { builtin } from "../../util/node";
import { CORE_NAME, createCore, LIBRARY_NAME } from "../core";
import { UnsupportedError } from "../invocation";
import type { Project } from "../project";
import { CommonJsLoader, nodesModules, supplyCoreToNode } from "./commonjs";
import { findVitest, jestImporter, nodeImporter, vitestImporter } from "./importers";
import { findJest, type Jest, jestsCommonJs } from "./jest";
import type { ModuleSystem, Replacements } from "./own-files";
import { Spies } from "./spies";

export class AppLoader {
  private readonly jest: Jest | undefined;
  private readonly spies = new Spies();

  /** From now on the library finds its core, so a test can import a handler's file and do no harm. */
  constructor(private readonly entry: NodeJS.Module) {
    this.jest = findJest(entry);
    if (this.jest) this.jest.doMock(CORE_NAME, createCore, { virtual: true });
    else supplyCoreToNode();
  }

  /** `modules` stand in for their files until `ended` resolves. Gives a check for spies that came too late. */
  async load(
    project: Project,
    modules: Record<string, object>,
    ended: Promise<unknown>,
  ): Promise<() => void> {
    const { folder, entryFiles } = project;
    const needsImport = (file: string): boolean => this.needsImport(file, project);
    const hasModules = entryFiles.some(needsImport);
    const jest = !hasModules || jestRunsEsModules() ? this.jest : undefined;
    const commonJs = await this.commonJsLoader(folder, jest);
    const importer = hasModules ? await importerFor(folder, jest, commonJs) : undefined;
    const systems = importer ? [commonJs, importer] : [commonJs];
    const isShareable = (file: string): boolean => commonJs.isTheApps(file) && !entryFiles.includes(file);
    const loaded = (): [string, unknown][] =>
      systems.flatMap((system) => system.loaded()).filter(([file]) => isShareable(file));

    const standIns = replacementsIn(folder, modules, commonJs);
    const spiedOn = [...this.spies.beforeLoad(loaded, ended)].filter(([file]) => isShareable(file));
    const replacements = new Map([...spiedOn, ...standIns]);
    for (const system of systems) void ended.then(await system.forget(replacements));
    if (!hasModules) commonJs.renewLibrary();
    for (const file of entryFiles) {
      try {
        await (needsImport(file) ? importer! : commonJs).run(file);
      } catch (error) {
        const reason = `Worker was unable to load entry point "${path.relative(folder, file)}": ${messageOf(error)}`;
        throw new UsageError(reason, { cause: error });
      }
    }
    turnOffHttpStreams(commonJs);
    commonJs.keepLibrary();
    const findLateSpy = this.spies.afterLoad(loaded, replacements);
    return () => {
      const file = findLateSpy();
      if (file)
        throw new UnsupportedError(
          `The test set a spy on ${path.relative(folder, file)} after the app had loaded its own copy, so the real ` +
            "code would run. Set the spy before startFunctions.",
        );
    };
  }

  /** The real worker's rule. TypeScript is left to the test runner. */
  private needsImport(file: string, { isModule }: Project): boolean {
    const extension = path.extname(file);
    if (/^\.[cm]?ts$/.test(extension) && findVitest()) return true;
    if (extension === ".ts" && this.jest && !jestRunsEsModules()) return false;
    return /^\.m[jt]s$/.test(extension) || (isModule && !/^\.c[jt]s$/.test(extension));
  }

  private async commonJsLoader(folder: string, jest: Jest | undefined): Promise<CommonJsLoader> {
    const from = path.join(folder, "package.json");
    if (!jest) {
      supplyCoreToNode();
      return new CommonJsLoader(folder, nodesModules, builtin("node:module").createRequire(from));
    }
    const require = (this.entry.require("node:module") as typeof import("node:module")).createRequire(from);
    return new CommonJsLoader(folder, await jestsCommonJs(require.cache), require);
  }
}

/** It needs --experimental-vm-modules for that. Without the flag, Node runs them. */
function jestRunsEsModules(): boolean {
  return "SourceTextModule" in builtin("node:vm");
}

async function importerFor(
  folder: string,
  jest: Jest | undefined,
  commonJs: CommonJsLoader,
): Promise<ModuleSystem> {
  const vitest = findVitest();
  if (vitest) return vitestImporter(vitest);
  return jest ? jestImporter((file) => commonJs.isTheApps(file)) : nodeImporter(folder);
}

function replacementsIn(
  folder: string,
  modules: Record<string, object>,
  { require }: CommonJsLoader,
): Replacements {
  const entries = Object.entries(modules).map(([name, exports]): [string, object] => {
    if (Object(exports) !== exports)
      throw new UsageError(`In "modules", "${name}" needs an object with the exports that stand in for it.`);
    try {
      return [fs.realpathSync(require.resolve(path.resolve(folder, name))), exports];
    } catch {
      throw new UsageError(
        `In "modules", "${name}" is no file. Give its path from ${folder}, with its extension.`,
      );
    }
  });
  return new Map(entries);
}

/** With streams the library waits for a server of its own. A handler sees the same request either way. */
function turnOffHttpStreams(commonJs: CommonJsLoader): void {
  if (!commonJs.libraryFile()) return;
  const { app } = commonJs.require(LIBRARY_NAME) as { app?: { setup?(options: object): void } };
  app?.setup?.({ enableHttpStream: false });
}

export function explainNoFunctions({ folder, entryFiles }: Project): UsageError {
  const names = entryFiles.map((file) => path.relative(folder, file));
  const files = names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
  const isV3 = fs.readdirSync(folder).some((name) => fs.existsSync(path.join(folder, name, "function.json")));
  const cause = isV3
    ? "It has a function.json, so it seems to use programming model v3. Only v4 is supported."
    : 'Check that "main" matches the files that call app.storageQueue() and the like. If it does, then either the test ' +
      `imports one of them before "queuestone/functions", which leaves ${LIBRARY_NAME} in its test mode, or it mocks ` +
      "that package, or it runs in one of Vitest's vm pools.";
  return new UsageError(`The app in ${folder} registered no function when ${files} ran. ${cause}`);
}
