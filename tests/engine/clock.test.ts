import { Clock } from "../../src/engine/clock";

const HOUR = 3_600_000;

test("an alarm that throws is reported, and the others still ring", async () => {
  const clock = new Clock(() => 0);
  const seen = [];
  clock.onError = (error) => seen.push(error);
  clock.setAlarm(1, () => Promise.reject("rejected"));
  clock.setAlarm(2, () => {
    throw "thrown";
  });
  clock.setAlarm(3, () => void seen.push("rung"));
  await clock.advance(3);
  expect(seen).toEqual(["rejected", "thrown", "rung"]);
});

test("when the system's clock steps back, the calendar follows it and message time stands", async () => {
  let systemTime = 10 * HOUR;
  const clock = new Clock(() => systemTime);
  await clock.advance(HOUR);
  const before = clock.now();
  systemTime -= 2 * HOUR;
  expect([clock.now(), clock.toCalendar(clock.now()), clock.snapshot().offsetMs]).toEqual([
    before,
    9 * HOUR,
    HOUR,
  ]);
  systemTime += 5;
  expect(clock.now()).toBe(before + 5);
});

test("the system's time does not move it within a step", () => {
  let systemTime = 1000;
  const clock = new Clock(() => systemTime++);
  expect([clock.atOneInstant(() => [clock.now(), clock.now()]), clock.now()]).toEqual([[1000, 1000], 1001]);
});
