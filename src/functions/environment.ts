// Each running app sees its own settings in process.env, as if it had a process to itself. Two workers, or two tests
// that run at once, have different connection strings.
import { builtin, nodeGlobal } from "../util/node";
import type { Settings } from "./settings";

const storage = new (builtin("node:async_hooks").AsyncLocalStorage)<Settings>();
/** Code that belongs to none of them, such as the test's, sees the last. */
const running: Settings[] = [];
let undos: (() => void)[] = [];
let plain: NodeJS.ProcessEnv | undefined;

/** Without any app's settings. */
export function processEnvironment(): NodeJS.ProcessEnv {
  return plain ?? process.env;
}

/** Those of the app whose code is running. */
export function currentSettings(): Settings | undefined {
  return storage.getStore();
}

/** They hold for all that `work` starts, until `ended` resolves. */
export function withSettings<Result>(
  settings: Settings,
  ended: Promise<unknown>,
  work: () => Result,
): Result {
  if (running.push(settings) === 1) {
    plain = process.env;
    // Under Jest these are two objects, and an ES module may get either.
    undos = [...new Set([process, nodeGlobal.process])].map(showSettingsIn);
  }
  void ended.then(() => {
    running.splice(running.indexOf(settings), 1);
    if (running.length > 0) return;
    for (const undo of undos) undo();
    plain = undefined;
    storage.disable();
  });
  return storage.run(settings, work);
}

function showSettingsIn(owner: NodeJS.Process): () => void {
  const original = owner.env;
  // A test that saved process.env meanwhile may put the proxy back later.
  let isUndone = false;
  const active = (): Settings | undefined => (isUndone ? undefined : (storage.getStore() ?? running.at(-1)));
  const isSetting = (name: string | symbol): boolean => active()?.variables.has(name as string) === true;
  const get = (_: unknown, name: string | symbol): unknown => {
    if (isSetting(name)) return active()!.variables.get(name as string);
    const value: unknown = Reflect.get(original, name);
    return typeof value === "string"
      ? (active()?.connections.redirect(name as string, value) ?? value)
      : value;
  };
  const proxy = new Proxy<NodeJS.ProcessEnv>(original, {
    get,
    set(_, name, value) {
      if (!isSetting(name)) return Reflect.set(original, name, value);
      const { variables, connections } = active()!;
      variables.set(name as string, connections.redirect(name as string, String(value)));
      return true;
    },
    has: (_, name) => isSetting(name) || name in original,
    deleteProperty: (_, name) => (
      active()?.variables.delete(name as string),
      Reflect.deleteProperty(original, name)
    ),
    ownKeys: () => [...new Set([...Object.keys(original), ...(active()?.variables.keys() ?? [])])],
    getOwnPropertyDescriptor: (_, name) =>
      isSetting(name) || (typeof name === "string" && Object.hasOwn(original, name))
        ? { value: get(_, name), configurable: true, enumerable: true, writable: true }
        : undefined,
  });
  const put = (env: NodeJS.ProcessEnv): void => {
    owner.env = env;
    // For `import { env } from "node:process"`.
    builtin("node:module").syncBuiltinESMExports();
  };
  put(proxy);
  return () => {
    isUndone = true;
    if (owner.env === proxy) put(original);
  };
}
