/** Like `then`, but a plain value is used at once. Most requests wait for nothing, and a promise would slow them. */
export function andThen<Value, Result>(
  value: Value | Promise<Value>,
  use: (value: Value) => Result | Promise<Result>,
): Result | Promise<Result> {
  return isPromise(value) ? value.then(use) : use(value);
}

/** Not `instanceof`, since a test framework may have replaced the global Promise. */
export function isPromise<Value>(value: Value | Promise<Value>): value is Promise<Value> {
  return typeof (value as Promise<Value> | undefined)?.then === "function";
}
