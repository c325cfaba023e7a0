import os from "node:os";
import { isHidden } from "../../../engine/message";
import { MIB, SECOND } from "../../../util/units";
import { stateOf, type Tube, tubesOf } from "../model";
import type { CommandName } from "../parser";
import { type CommandCall, jobOf, type CommandResult } from "./call";
import { usageOf } from "./tubes";
import { scalar, yamlMap } from "./yaml";

/** The release whose protocol this is. */
const VERSION = "1.13";
const COUNTED_COMMANDS =
  `put peek peek-ready peek-delayed peek-buried reserve reserve-with-timeout delete release use
  watch ignore bury kick touch stats stats-job stats-tube list-tubes list-tube-used list-tubes-watched
  pause-tube`.split(/\s+/) as CommandName[];

/** Rounded down as on the real server, where some time has always passed: 100 s ahead is 99. */
function secondsLeft({ registry }: CommandCall, time: number): number {
  return Math.max(0, Math.ceil((time - registry.engine.clock.now()) / SECOND) - 1);
}

export function statsJob(call: CommandCall): CommandResult {
  const { tube, job } = jobOf(call);
  const { ttr, delay = 0, timeouts = 0, releases = 0, buries = 0, kicks = 0 } = stateOf(job);
  return yamlMap({
    id: job.id,
    tube: scalar(tube.name),
    state: job.state === "leased" ? "reserved" : job.state === "damaged" ? "buried" : job.state,
    pri: job.priority,
    age: Math.floor((call.registry.engine.clock.now() - job.insertedAt) / SECOND),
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

export function statsTube(call: CommandCall): CommandResult {
  const usage = usageOf(call);
  const tube = call.registry.tubeNamed(usage.name);
  return yamlMap({
    name: scalar(usage.name),
    ...jobCounts([tube]),
    "total-jobs": usage.totalJobs,
    "current-using": usage.using,
    "current-watching": usage.watching,
    "current-waiting": usage.waiting,
    "cmd-delete": usage.deletes,
    "cmd-pause-tube": usage.pauses,
    pause: tube.isPaused ? tube.attributes.pauseSeconds! : 0,
    "pause-time-left": secondsLeft(call, tube.policy.pausedUntil ?? 0),
  });
}

export function stats({ registry, maxJobSize }: CommandCall): CommandResult {
  const { commands, totals, current } = registry;
  const { user, system } = process.cpuUsage();
  return yamlMap({
    ...jobCounts(tubesOf(registry.engine).list()),
    ...Object.fromEntries(COUNTED_COMMANDS.map((name) => [`cmd-${name}`, commands[name] ?? 0])),
    "job-timeouts": totals.timeouts,
    "total-jobs": totals.jobs,
    "max-job-size": maxJobSize,
    "current-tubes": registry.tubes.size,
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
    id: scalar(registry.id),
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
