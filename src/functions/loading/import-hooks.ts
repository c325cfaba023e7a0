// Node's module hooks, in a file of their own. Node never runs an ES module twice, so each load of an app gives its
// own files new URLs. Older releases run these hooks in another thread, so all that they know comes in specifiers.
import type { ResolveFnOutput } from "node:module";
import { fileURLToPath } from "node:url";
import { isOwnFile } from "./own-files";

export interface AppLoad {
  id: string;
  folder: string;
  /** By a file's path: the URL of the module that stands in for it. */
  replacements: Record<string, string>;
}

type Context = { parentURL?: string };
type Resolved = ResolveFnOutput | Promise<ResolveFnOutput>;

const PARAMETER = "queuestone";
const ANNOUNCEMENT = `${PARAMETER}:`;
const loads = new Map<string, AppLoad>();

export function resolve(
  specifier: string,
  context: Context,
  next: (specifier: string, context: Context) => Resolved,
): Resolved {
  if (specifier.startsWith(ANNOUNCEMENT)) {
    const load = JSON.parse(specifier.slice(ANNOUNCEMENT.length)) as AppLoad;
    loads.set(load.id, load);
    return { url: "data:text/javascript,", shortCircuit: true };
  }
  const load = loads.get(idIn(specifier) ?? idIn(context.parentURL) ?? "");
  const resolved = next(specifier, context);
  if (!load) return resolved;
  return "then" in resolved ? resolved.then((found) => inLoad(load, found)) : inLoad(load, resolved);
}

function idIn(url: string | undefined): string | null {
  return url?.startsWith("file:") ? new URL(url).searchParams.get(PARAMETER) : null;
}

function inLoad({ id, folder, replacements }: AppLoad, resolved: ResolveFnOutput): ResolveFnOutput {
  if (!resolved.url.startsWith("file:")) return resolved;
  const file = fileURLToPath(resolved.url);
  if (replacements[file]) return { url: replacements[file], format: "module" };
  return isOwnFile(file, folder) ? { ...resolved, url: withId(resolved.url, id) } : resolved;
}

function withId(given: string, id: string): string {
  const url = new URL(given);
  url.searchParams.set(PARAMETER, id);
  return url.href;
}

/** Node's own `import`, even for a caller that a test runner has loaded. */
export async function importInLoad(load: AppLoad, url: string): Promise<void> {
  await import(ANNOUNCEMENT + JSON.stringify(load));
  await import(withId(url, load.id));
}
