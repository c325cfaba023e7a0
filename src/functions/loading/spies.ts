// A spy on a module that the test imported would be lost when the app runs that file again, and the real code would
// be called. So such a module is kept.
import type { Replacements } from "./own-files";

/** The app's files that have run, with their exports. */
type Loaded = () => [string, unknown][];

export class Spies {
  /** By file: the copy that the test may hold, though an app has since run the file again. */
  private readonly testsCopies = new Map<string, object>();
  /** Each with the spies that it had from the start. Those are another module's, which it only passes on. */
  private readonly appsCopies = new WeakMap<object, unknown[]>();
  private runningApps = 0;

  /** The modules to keep for an app that runs until `ended`. */
  beforeLoad(loaded: Loaded, ended: Promise<unknown>): Replacements {
    // A handler may load a file at any time.
    const noteLateCopies = (): void => this.noteAppsCopies(loaded, () => []);
    if (this.runningApps++ > 0) noteLateCopies();
    void ended.then(() => {
      this.runningApps--;
      noteLateCopies();
    });
    for (const [file, copy] of objectsIn(loaded))
      if (!this.testsCopies.has(file) || !this.appsCopies.has(copy) || this.isSpiedOn(copy))
        this.testsCopies.set(file, copy);
    return new Map([...this.testsCopies].filter(([, copy]) => this.isSpiedOn(copy)));
  }

  /** Gives the way to find a file on which the test has since set a spy, which this app's copy lacks. */
  afterLoad(loaded: Loaded, replacements: Replacements): () => string | undefined {
    this.noteAppsCopies(loaded, spiesIn);
    const pairs = objectsIn(loaded).flatMap(([file, apps]) => {
      const tests = this.testsCopies.get(file);
      const isCode = !file.endsWith(".json");
      return tests && isCode && !this.appsCopies.has(tests) && !replacements.has(file)
        ? { file, tests, apps }
        : [];
    });
    return () =>
      pairs.find(({ tests, apps }) => spiesIn(tests).some((spy) => !spiesIn(apps).includes(spy)))?.file;
  }

  private noteAppsCopies(loaded: Loaded, passedOnBy: (copy: object) => unknown[]): void {
    for (const [file, copy] of objectsIn(loaded))
      if (this.testsCopies.get(file) !== copy && !this.appsCopies.has(copy))
        this.appsCopies.set(copy, passedOnBy(copy));
  }

  private isSpiedOn(copy: object): boolean {
    return spiesIn(copy).some((spy) => !this.appsCopies.get(copy)?.includes(spy));
  }
}

function objectsIn(loaded: Loaded): [string, object][] {
  return loaded().filter((entry): entry is [string, object] => Object(entry[1]) === entry[1]);
}

/** Deep enough for a method of an exported object or class. */
function spiesIn(value: unknown, depth = 3): unknown[] {
  if (Object(value) !== value || depth === 0 || ArrayBuffer.isView(value)) return [];
  return Object.getOwnPropertyNames(value).flatMap((name) => {
    const member = memberOf(value as object, name);
    if (isSpy(member)) return [member];
    return name === "constructor" || Array.isArray(member) ? [] : spiesIn(member, depth - 1);
  });
}

/** Only a module's own getters are called: compilers write its exports that way. */
function memberOf(owner: object, name: string): unknown {
  try {
    const isModule = "__esModule" in owner || Reflect.get(owner, Symbol.toStringTag) === "Module";
    return isModule ? Reflect.get(owner, name) : Object.getOwnPropertyDescriptor(owner, name)?.value;
  } catch {
    return undefined;
  }
}

/** Jest's and Vitest's, sinon's, and those of node:test. */
function isSpy(value: unknown): boolean {
  return (
    typeof value === "function" &&
    ["_isMockFunction", "isSinonProxy", "mock"].some((mark) => Reflect.get(value, mark))
  );
}
