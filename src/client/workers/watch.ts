// Makes the calls of an object's async methods into steps.
import { builtin } from "../../util/node";

const { types } = builtin("node:util");

type Method = (...args: unknown[]) => unknown;

export interface StepRunner {
  readonly isDead: boolean;
  /** The names of the plain functions that have been seen to return a promise. */
  readonly asyncNames: Set<string>;
  /** With `hasBegun`, `work` only gives the result of what is under way already. */
  run(name: string, args: unknown[], work: () => unknown, hasBegun?: boolean): Promise<unknown>;
}

/** The objects in it are watched too, as in `db.orders.insert`. So is the target itself, if it is a function. */
export function watched<Target extends object>(
  steps: StepRunner,
  name: string,
  target: Target,
  self?: object,
): Target {
  const members = new WeakMap<object, object>();
  // A proxy must give a frozen object's members as they are.
  const front =
    typeof target === "object" && Object.isFrozen(target) ? (Object.create(target) as Target) : target;
  return new Proxy(front, {
    apply: (_, given: unknown, args: unknown[]) => call(steps, name, target as Method, self ?? given, args),
    set: (_, key, value) => steps.isDead || Reflect.set(target, key, value),
    get(_, key) {
      // With the real object as `this`, private fields work, and its calls to itself are no further steps.
      const member: unknown = Reflect.get(target, key);
      if (typeof key === "symbol" && typeof member === "function") return member.bind(target) as unknown;
      if (!isWatchable(target, key, member)) return member;
      if (!members.has(member)) members.set(member, watched(steps, `${name}.${String(key)}`, member, target));
      return members.get(member);
    },
  });
}

function isWatchable(owner: object, key: string | symbol, member: unknown): member is object {
  const { configurable = true } = Object.getOwnPropertyDescriptor(owner, key) ?? {};
  if (key === "constructor" || (!configurable && (typeof owner === "function" || !Object.isFrozen(owner))))
    return false;
  if (typeof owner === "function" && key in Function.prototype) return false;
  return typeof member === "function" || Object.prototype.toString.call(member) === "[object Object]";
}

/** Such as what `db.collection("orders")` returns. */
function hasAsyncMethod(value: unknown): value is object {
  if (Object.prototype.toString.call(value) !== "[object Object]") return false;
  return [value, Object.getPrototypeOf(value) ?? {}]
    .flatMap((owner) => Object.values(Object.getOwnPropertyDescriptors(owner)))
    .some((member) => types.isAsyncFunction(member.value));
}

function call(steps: StepRunner, name: string, method: Method, self: unknown, args: unknown[]): unknown {
  const work = (): unknown => method.apply(self, args);
  if (types.isAsyncFunction(method) && !types.isGeneratorFunction(method)) return steps.run(name, args, work);
  if (steps.isDead || steps.asyncNames.has(name)) return steps.run(name, args, work);
  // Only calling it shows whether it is async. From now on it is asked about first.
  const result = work();
  if (!types.isPromise(result)) return hasAsyncMethod(result) ? watched(steps, name, result) : result;
  steps.asyncNames.add(name);
  result.catch(() => {});
  return steps.run(name, args, () => result, true);
}
