import { Level } from "level";
import { stalker } from "../support/beanstalkd";
import { eventually, start, temporaryFolder } from "../support/emulator";
import { copyOf, holdWrites } from "../support/folder";

const PUT = "put 0 0 60 1\r\na";

async function begin(location = temporaryFolder()) {
  const { emulator } = await start({ beanstalkd: true, location });
  const [one, two] = [await stalker(emulator.beanstalkd), await stalker(emulator.beanstalkd)];
  return { emulator, location, one, two };
}

/** The first job, as a start would find it after a kill at this moment. */
const afterKill = async (location: string) => (await begin(copyOf(location))).one.stats("stats-job 1");

test.each(["reserve", "reserve-job 1"])("`%s` and `touch` do not wait for a write", async (reserve) => {
  const { one } = await begin();
  await one.say(PUT);
  holdWrites();
  // In one piece, so that the store's timer cannot start a write between them.
  one.write(`${reserve}\r\ntouch 1\r\nreserve-with-timeout 0\r\n`);
  expect([await one.reply(), await one.reply(), await one.reply()]).toEqual([
    "RESERVED 1 1\r\na",
    "TOUCHED",
    "TIMED_OUT",
  ]);
});

test.each([
  ["a job whose put is not stored", [], `${PUT}\r\n`, "reserve"],
  ["a job whose kick is not stored", ["put 0 99 60 1\r\na"], "kick 1\r\n", "reserve"],
  ["a delayed job", ["put 0 99 60 1\r\na"], "", "reserve-job 1"],
  ["a buried job", [PUT, "reserve", "bury 1 0"], "", "reserve-job 1"],
  ["the count of reserves", [PUT, "reserve"], "touch 1\r\n", "stats-job 1"],
])("%s is not given out if the write fails", async (_, before, pending, command) => {
  const { one, two } = await begin();
  for (const line of before) await one.say(line);
  const release = holdWrites();
  const asking = command === "reserve" ? two : one;
  const isPipelined = asking === one && pending !== "";
  if (asking === two) two.write(`${command}\r\n`);
  one.write(asking === one ? `${pending}${command}\r\n` : pending);
  await eventually(() => expect(Level.prototype.batch).toHaveBeenCalled());
  release(new Error("No space left on device"));
  if (isPipelined) await one.reply();
  expect(await asking.reply()).toBe("INTERNAL_ERROR");
});

test.each([
  ["stats-job", ({ two }) => two.say("stats-job 1")],
  ["the test kit", ({ emulator }) => emulator.beanstalkd.queue("default").messages()],
  ["another write", ({ two }) => two.say(PUT)],
  ["a stop", ({ emulator }) => emulator.stop()],
])("a reserve is stored by the end of %s", async (_, act) => {
  const server = await begin();
  for (const line of [PUT, "reserve"]) await server.one.say(line);
  await act(server);
  expect(await afterKill(server.location)).toMatchObject({ state: "ready", reserves: "1" });
});

test("a reserve is stored even if nothing follows it", async () => {
  const { one, location } = await begin();
  for (const line of [PUT, "reserve"]) await one.say(line);
  await eventually(async () => expect((await afterKill(location)).reserves).toBe("1"));
});
