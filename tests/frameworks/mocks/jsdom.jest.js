/** @jest-environment jsdom */
/* global expect, test */
const queuestone = require("queuestone");
const { checkResults } = require("./results");
const { OPTIONS, useEverything, useHandle } = require("./use-everything");

const emulator = require("queuestone/jest").useEmulator(OPTIONS);

test("the library", () => useEverything(queuestone));
test("the fixture", () => useHandle(emulator));
test("results", () => checkResults(expect, emulator, queuestone));
test("HTTPS", async () => (await queuestone.startEmulator({ https: true })).stop());
