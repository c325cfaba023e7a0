// A `require` that a test's mocks do not reach.
import { builtin } from "./node";
import { clearInterval, setInterval } from "./real-time";

const nodeRequire = builtin("node:module").createRequire(__filename);
const fs = builtin("node:fs");

/** As it was when this package was loaded, so without the spies that a test puts on it later. */
const originalFs = Object.create(null, Object.getOwnPropertyDescriptors(fs)) as typeof fs;
const { existsSync, readdirSync, readFileSync, realpathSync, statSync } = fs;

/** What Node and LevelDB find their files with, and the timers that node:http keeps from when it was loaded. */
const USED_IN_LOADING: [object, object][] = [
  [fs, { existsSync, readdirSync, readFileSync, realpathSync, statSync }],
  [builtin("node:timers"), { setInterval, clearInterval }],
];

function load(name: string): unknown {
  if (name === "node:fs" || name === "fs") return originalFs;
  const restorations = USED_IN_LOADING.map(([owner, originals]) => {
    const present = Object.keys(originals).map((key): unknown[] => [key, Reflect.get(owner, key)]);
    Object.assign(owner, originals);
    return () => void Object.assign(owner, Object.fromEntries(present));
  });
  try {
    return nodeRequire(name);
  } finally {
    for (const restore of restorations) restore();
  }
}

export const unmockedRequire = Object.assign(load, nodeRequire) as NodeJS.Require;
