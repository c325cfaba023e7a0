// Seeded random commands, right and wrong. None meets a known defect of the real server, or waits for time.
const TUBES = ["default", "a", "b", "mail", "x-1/(y);$_.+", "n".repeat(200)];
const BAD_LINES = [
  ...[
    "",
    "put",
    "use",
    "delete",
    "peek",
    "kick",
    "kick-job",
    "PUT 0 0 1 1",
    "nonsense",
    " stats",
    "touch",
    "watch",
  ],
  ...[
    "stats-job",
    "stats-tube",
    "reserve-job",
    "reserve-with-timeout",
    "pause-tube",
    "reserved",
    "list-tubes x",
  ],
  ...[
    "stats ",
    "reserve ",
    "peek-ready x",
    "list-tube-used ",
    "list-tubes-watchedx",
    "stats\nstats",
    "use a\0",
    "\0",
  ],
  ...[
    "delete -1",
    "delete +1",
    "delete 1 ",
    "delete\t1",
    "delete x",
    "peek 18446744073709551616",
    "touch 1x",
  ],
  ...[
    "release 1 2",
    "release 1 4294967296 0",
    "release 1 2 3 4",
    "bury 1",
    "bury 1 x",
    "kick x",
    "stats-job 1 2",
  ],
  ...[
    "put 0 0 1",
    "put 0 0 1 x",
    "put 0 0 1 1 ",
    "put -1 0 1 1",
    "put 0 4294967296 1 1",
    "put 0 0 1 4294967296",
  ],
  ...[
    "use ",
    "use a b",
    "use  a",
    "use -a",
    "watch é",
    `watch ${"n".repeat(201)}`,
    "ignore a ",
    "stats-tube a*",
  ],
  ...[
    "pause-tube a",
    "pause-tube -a 1",
    "pause-tube a 1 ",
    "pause-tube a x",
    `pause-tube ${"n".repeat(201)} 1`,
  ],
  ...["x".repeat(222), "x".repeat(300), `use ${"n".repeat(1000)}`],
];

function randomOf(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Gives a function of what a connection has reserved, whose result is the bytes to send and how many replies are due. */
function commandsOf(random) {
  const pick = (items) => items[random(items.length)];
  let puts = 0;
  let delays = 0;
  const priority = () => pick([0, 1, 5, 1023, 1024, 1024, 4294967295]);
  // Each differs, since the order of two that end within a millisecond depends on the machine.
  const delay = () => (random(4) === 0 ? 1000 + 100 * ((++delays * 37) % 997) : 0);
  const padded = (number) => pick(["", "", "", "", " ", "00"]) + number;
  const body = () =>
    pick([
      () => "",
      () => "a\r\nb\r\n",
      () => `job ${puts}`,
      () => Buffer.from("\ufeffé😀").toString("latin1"),
      () => String.fromCharCode(...Array.from({ length: random(300) }, () => random(256))),
      () => "x".repeat(random(20) === 0 ? 65_535 + random(2) : 10),
    ])();
  const put = (text = body()) => (
    puts++,
    `put ${padded(priority())} ${delay()} ${pick([600, 4294967295])} ${text.length}\r\n${text}`
  );

  return (held) => {
    const id = () =>
      padded(held.length > 0 && random(4) > 0 ? pick(held.slice(-3)) : Math.max(0, puts + 1 - random(12)));
    const makers = [
      [5, put],
      [5, () => "reserve-with-timeout 0"],
      [5, () => `delete ${id()}`],
      [2, () => `release ${id()} ${priority()} ${delay()}`],
      [2, () => `bury ${id()} ${priority()}`],
      [5, () => `${pick(["touch", "peek", "kick-job", "stats-job", "stats-job", "reserve-job"])} ${id()}`],
      [6, () => `${pick(["use", "watch", "ignore", "ignore", "stats-tube"])} ${pick(TUBES)}`],
      [
        3,
        () =>
          pick([
            "peek-ready",
            "peek-delayed",
            "peek-buried",
            "list-tubes",
            "list-tube-used",
            "list-tubes-watched",
          ]),
      ],
      [1, () => `kick ${pick([0, 1, 2, 4294967295])}`],
      [1, () => `pause-tube ${pick(TUBES)} ${pick([0, 0, 0, 5000])}`],
      [2, () => pick(BAD_LINES)],
    ].flatMap(([weight, make]) => Array(weight).fill(make));
    if (random(60) === 0) return (puts++, { bytes: "put 0 0 600 3\r\nhello\r\n", replies: 2 });
    const lines = Array.from({ length: pick([1, 1, 1, 4]) }, () => pick(makers)());
    return { bytes: lines.map((line) => `${line}\r\n`).join(""), replies: lines.length };
  };
}

module.exports = { commandsOf, randomOf };
