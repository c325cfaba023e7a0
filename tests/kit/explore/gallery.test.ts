import gallery from "../../../examples/gallery";
import slowButSound from "../../../examples/gallery/slow-but-sound";
import { explore } from "../../../src";
import { fakeTimers } from "../workers/workers";

describe.each(Object.keys(gallery))("%s", (name) => {
  const { buggy, corrected, scenario, options, effects } = gallery[name];

  test("is found with its fewest faults, and its replay fails", async () => {
    const error = await explore(scenario(buggy), options).catch((thrown) => thrown);
    expect(error).toMatchObject({ kind: "fault", faults: effects.map((effect) => ({ effect })) });
    const { replay, faults } = error;
    await expect(explore(scenario(buggy), { ...options, replay })).rejects.toMatchObject({
      kind: "fault",
      faults,
    });
  });

  // To stay quick, this goes only as deep as the bug. bench/gallery.js tries every pair.
  test("has a twin that is exhausted", async () => {
    const { exhausted } = await explore(scenario(corrected), { ...options, maxFaults: effects.length });
    expect(exhausted).toBe(true);
  });
});

test.each(Object.keys(slowButSound))("%s is cleared, with its sleeps skipped", async (name) => {
  expect(await explore(slowButSound[name], { ...fakeTimers(), maxFaults: 1 })).toMatchObject({
    exhausted: true,
  });
});
