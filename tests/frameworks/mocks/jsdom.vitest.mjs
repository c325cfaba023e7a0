// @vitest-environment jsdom
import * as queuestone from "queuestone";
import { testWith } from "queuestone/vitest";
import { expect } from "vitest";
import { checkResults } from "./results.js";
import { OPTIONS, useEverything } from "./use-everything.js";

const test = testWith(OPTIONS);

test("the library", () => useEverything(queuestone));
test("results", ({ emulator }) => checkResults(expect, emulator, queuestone));
