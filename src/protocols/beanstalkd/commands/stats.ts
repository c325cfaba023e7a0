import os from "node:os";
import { isHidden } from "../../../engine/message";
import { MIB, SECOND } from "../../../util/units";
import { stateOf, type Tube, tubesOf } from "../model";
import type { CommandName } from "../parser";
import { type Call, jobOf, type Result } from "./call";
import { bookOf } from "./tubes";
import { scalar, yamlMap } from "./yaml";

/** The release whose protocol this is. */
const VERSION = "1.13";
const COUNTED_COMMANDS =
  `put peek peek-ready peek-delayed peek-buried reserve reserve-with-timeout delete release use
  watch ignore bury kick touch stats stats-job stats-tube list-tubes list-tube-used list-tubes-watched
  pause-tube`.split(/\s+/) as CommandName[];

/** Rounded down. No time has passed at all only on a clock that counts milliseconds, so 100 s ahead is 99. */
function secondsLeft({ books }: Call, time: number): number {
  return Math.max(0, Math.ceil((time - books.engine.clock.now()) / SECOND) - 1);
}

export function statsJob(call: Call): Result {
  const { tube, job } = jobOf(call);
  const { ttr, delay = 0, timeouts = 0, releases = 0, buries = 0, kicks = 0 } = stateOf(job);
  return yamlMap({
    id: job.id,
    tube: scalar(tube.name),
    state: job.state === "leased" ? "reserved" : job.state === "damaged" ? "buried" : job.state,
    pri: job.priority,
    age: Math.floor((call.books.engine.clock.now() - job.insertedAt) / SECOND),
    delay,
    ttr,
    "time-left": isHidden(job) ? secondsLeft(call, job.visibleAt) : 0,
    file: 0,
    reserves: job.dequeueCount,
    timeouts,
    releases,
    buries,
    kicks,
  });
}

export function statsTube(call: Call): Result {
  const book = bookOf(call);
  const tube = call.books.tubeNamed(book.name);
  return yamlMap({
    name: scalar(book.name),
    ...jobCounts([tube]),
    "total-jobs": book.totalJobs,
    "current-using": book.using,
    "current-watching": book.watching,
    "current-waiting": book.waiting,
    "cmd-delete": book.deletes,
    "cmd-pause-tube": book.pauses,
    pause: tube.isPaused ? tube.attributes.pauseSeconds! : 0,
    "pause-time-left": secondsLeft(call, tube.policy.pausedUntil ?? 0),
  });
}

export function stats({ books, maxJobSize }: Call): Result {
  const { commands, totals, current } = books;
  const { user, system } = process.cpuUsage();
  return yamlMap({
    ...jobCounts(tubesOf(books.engine).list()),
    ...Object.fromEntries(COUNTED_COMMANDS.map((name) => [`cmd-${name}`, commands[name] ?? 0])),
    "job-timeouts": totals.timeouts,
    "total-jobs": totals.jobs,
    "max-job-size": maxJobSize,
    "current-tubes": books.tubes.size,
    "current-connections": current.connections,
    "current-producers": current.producers,
    "current-workers": current.workers,
    "current-waiting": current.waiting,
    "total-connections": totals.connections,
    pid: process.pid,
    version: scalar(VERSION),
    "rusage-utime": (user / 1e6).toFixed(6),
    "rusage-stime": (system / 1e6).toFixed(6),
    uptime: Math.floor(process.uptime()),
    "binlog-oldest-index": 0,
    "binlog-current-index": 0,
    "binlog-records-migrated": 0,
    "binlog-records-written": 0,
    "binlog-max-size": 10 * MIB,
    draining: false,
    id: scalar(books.id),
    hostname: scalar(os.hostname()),
    os: scalar(os.version()),
    platform: scalar(os.machine()),
  });
}

function jobCounts(tubes: Iterable<Tube>): Record<string, number> {
  const sums = { urgent: 0, ready: 0, reserved: 0, delayed: 0, buried: 0 };
  for (const tube of tubes) {
    const { ready, leased, delayed, buried } = tube.counts();
    sums.urgent += tube.countUrgent();
    sums.ready += ready;
    sums.reserved += leased;
    sums.delayed += delayed;
    sums.buried += buried;
  }
  return Object.fromEntries(Object.entries(sums).map(([state, count]) => [`current-jobs-${state}`, count]));
}
