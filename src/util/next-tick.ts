// Node's sockets and streams call `process.nextTick`, so sinon's fake of it stops every server and client in the
// process. This lets Node's own calls past a fake, and leaves the calls of all other code to it.
import { nodeGlobal } from "./node";

type NextTick = typeof process.nextTick & { clock?: { _nextTick: NextTick } };

/** Node's own files have names such as "node:net". */
const NODES_FRAME = /\n\s+at (.* \()?node:/;

function isCalledByNode(callee: (...args: never[]) => unknown): boolean {
  const caller = { stack: "" };
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 1;
  Error.captureStackTrace(caller, callee);
  Error.stackTraceLimit = stackTraceLimit;
  return NODES_FRAME.test(caller.stack);
}

function passingNodesCalls(fake: NextTick, real: NextTick): NextTick {
  function apply(_: NextTick, self: unknown, args: unknown[]): unknown {
    return Reflect.apply(isCalledByNode(apply) ? real : fake, self, args);
  }
  return new Proxy(fake, { apply });
}

/** It works for a fake that is there now, and for any that comes later. */
export function keepNodesTicksReal(): void {
  // In Jest a test has only a copy of `process`, which Node never calls.
  if (process !== nodeGlobal.process) return;
  const { value } = Object.getOwnPropertyDescriptor(process, "nextTick") as { value?: NextTick };
  if (!value) return;
  const real = value.clock?._nextTick ?? value;
  let current: NextTick;
  const set = (next: NextTick): void => {
    current = next === real ? real : passingNodesCalls(next, real);
  };
  set(value);
  Object.defineProperty(process, "nextTick", { get: () => current, set });
}
