// Node itself, as it is outside a test's module scope. Jest gives each test file its own globals and its own `require`.

/** Nothing that a test does to `require` or `import` changes this one. Node 21 to 22.2 lack it. */
const builtinOf = (owner: NodeJS.Process): NodeJS.Process["getBuiltinModule"] =>
  owner.getBuiltinModule?.bind(owner) ?? module.require.bind(module);

export const nodeGlobal = builtinOf(process)("node:vm").runInThisContext("globalThis") as typeof globalThis;
export const builtin: NodeJS.Process["getBuiltinModule"] = builtinOf(nodeGlobal.process);
