export interface Deferred<Value = void> {
  promise: Promise<Value>;
  resolve: (value: Value) => void;
  reject: (error: unknown) => void;
}

/** Promise.withResolvers for Node 20. A rejection that nobody awaits is not an unhandled one. */
export function deferred<Value = void>(): Deferred<Value> {
  const result = {} as Deferred<Value>;
  result.promise = new Promise((resolve, reject) => Object.assign(result, { resolve, reject }));
  result.promise.catch(() => {});
  return result;
}
