import { afterAll, expect, vi } from "vitest";
import { checkResults } from "./results.js";
import { pinGlobals } from "./spies.js";
import { OPTIONS, useEverything, useHandle } from "./use-everything.js";

vi.mock("uuid");
vi.mock("express");
vi.mock("node:fs");
vi.useFakeTimers({ now: new Date("2001-01-01") });
pinGlobals(vi);
afterAll(() => void vi.restoreAllMocks().useRealTimers());

const queuestone = await import("queuestone");
const test = (await import("queuestone/vitest")).testWith(OPTIONS);

test("the library", () => useEverything(queuestone));
test("the fixture", ({ emulator }) => useHandle(emulator));
test("results", ({ emulator }) => checkResults(expect, emulator, queuestone));
