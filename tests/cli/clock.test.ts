import { runBin } from "../support/bin";
import { start, temporaryFolder } from "../support/emulator";

const seed = { queues: { orders: { messages: ["a", "b"] } }, sqs: { queues: { jobs: { messages: ["c"] } } } };

async function server(options = {}) {
  const { emulator } = await start({ sqs: true, seed, ...options });
  await emulator.clock.freeze();
  return { emulator, clock: (...words) => runBin(["clock", ...words, "--url", emulator.url]) };
}

test.each([
  [["advance", "8d"], "3 messages"],
  [["run", "8d"], "3 messages"],
  [["next"], "1 message"],
])("on disk, clock %j needs leave to expire messages", async (words, count) => {
  const { emulator, clock } = await server({ location: temporaryFolder() });
  const before = await emulator.clock.get();
  const refused = await clock(...words);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(`${count}[^]*--allow-expiry`) });
  expect((await emulator.clock.get()).now).toBe(before.now);
  expect(await emulator.sqs.queue("jobs").counts()).toMatchObject({ total: 1 });

  expect(await clock("advance", "1h")).toMatchObject({ code: 0 });
  expect(await clock(...words, "--allow-expiry")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/[13] (messages? )?expired/),
  });
});

test("in memory it moves, and says what expired", async () => {
  const { clock } = await server();
  expect((await clock("advance", "8d")).stdout).toContain("3 messages expired: 1 in jobs, 2 in orders.");
});

test("the library's moves say what expired", async () => {
  const { emulator } = await server({ location: temporaryFolder() });
  expect((await emulator.clock.advance("1h")).expired).toEqual({ total: 0, queues: [] });
  expect((await emulator.clock.advanceToNext()).expired).toEqual({
    total: 1,
    queues: [{ name: "jobs", count: 1 }],
  });
  expect((await emulator.clock.advance("8d")).expired.total).toBe(2);
});
