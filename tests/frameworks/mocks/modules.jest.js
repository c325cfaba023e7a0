/* global expect, jest, test */
jest.mock("fs");
jest.mock("express");
jest.mock("level");
jest.mock("js-yaml", () => ({}));
jest.mock("timers");
jest.mock("vm");
jest.mock("crypto");
jest.useFakeTimers({ now: new Date("2001-01-01") });

const queuestone = require("queuestone");
const { checkResults } = require("./results");
const { OPTIONS, useEverything, useHandle } = require("./use-everything");

const emulator = require("queuestone/jest").useEmulator(OPTIONS);

test("the library", () => useEverything(queuestone));
test("the fixture", () => useHandle(emulator));
test("results", () => checkResults(expect, emulator, queuestone));
test("the mocks are still the test's own", () => {
  expect(require("uuid").v4()).toBe(require("uuid").v4());
  expect(require("fs").existsSync(__filename)).toBeUndefined();
});
