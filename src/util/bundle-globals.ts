// The build puts these in place of the globals of the same names, throughout the bundle and so in Express too. A
// test may have faked the globals, and jsdom lacks some. Object, Array, Error and Promise stay the test's own, so
// that what the emulator returns and throws is of the test's classes.
import { builtin } from "./node";
import { unmockedRequire } from "./unmocked-require";

export {
  clearInterval,
  clearTimeout,
  RealDate as Date,
  setImmediate,
  setInterval,
  setTimeout,
} from "./real-time";
export const { atob, Buffer } = builtin("node:buffer");
export const { URL, URLSearchParams } = builtin("node:url");
export const { TextDecoder, TextEncoder } = builtin("node:util");

// The bundle is one file with one `require`, and this runs before anything else in it.
// eslint-disable-next-line no-global-assign
require = unmockedRequire;
