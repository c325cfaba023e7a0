// What host.json says of queues, and the settings that override it.
import { UsageError } from "../util/errors";
import { type Fields } from "../util/json";
import { DAY, HOUR, MINUTE, SECOND } from "../util/units";
import { fieldOf } from "./json";
import type { Settings } from "./settings";

export interface HostOptions {
  batchSize: number;
  newBatchThreshold: number;
  maxDequeueCount: number;
  /** host.json calls it `visibilityTimeout`. */
  retryDelayMs: number;
  maxPollingIntervalMs: number;
  isBase64: boolean;
  functionTimeoutMs: number;
  /** In lower case. If it is given, no other function runs. */
  allowedFunctions: string[] | undefined;
}

const OVERRIDE_PREFIX = "AzureFunctionsJobHost";
const QUEUES = "extensions.queues";
const TIME_SPAN = /^(?:(\d+)\.)?([01]?\d|2[0-3]):([0-5]?\d)(?::([0-5]?\d(?:\.\d+)?))?$/;

export function hostOptionsOf(hostJson: Fields, settings: Settings): HostOptions {
  /** `convert` gives undefined for what it refuses. */
  const read = <Value>(
    name: string,
    fallback: Value,
    expected: string,
    convert: (text: string) => Value | undefined,
  ): Value => {
    const steps = name.split(".");
    const override = [OVERRIDE_PREFIX, ...steps].join("__");
    const given = settings.get(override) ?? steps.reduce<unknown>(fieldOf, hostJson);
    if (given === undefined || given === null) return fallback;
    const value = convert(typeof given === "string" ? given.trim() : JSON.stringify(given));
    if (value !== undefined) return value;
    const place = settings.get(override) === undefined ? `In host.json, ${name}` : `The setting ${override}`;
    throw new UsageError(`${place} must be ${expected}, not ${JSON.stringify(given)}.`);
  };
  const count = (name: string, fallback: number, min: number, max = Infinity): number =>
    read(
      `${QUEUES}.${name}`,
      fallback,
      `a whole number from ${min}${max < Infinity ? ` to ${max}` : ""}`,
      (text) => within(/^\d+$/.test(text) ? Number(text) : NaN, min, max),
    );

  const batchSize = count("batchSize", 16, 1, 32);
  const allowed = fieldOf(hostJson, "functions");
  return {
    batchSize,
    // The host multiplies it by its cores. With one, as on the Consumption plan, a replay is the same on any machine.
    newBatchThreshold: count("newBatchThreshold", Math.floor(batchSize / 2), 0),
    maxDequeueCount: count("maxDequeueCount", 5, 1),
    retryDelayMs: read(
      `${QUEUES}.visibilityTimeout`,
      0,
      'a time of up to 7 days, such as "00:00:30"',
      (text) => within(millisecondsOf(text), 0, 7 * DAY),
    ),
    maxPollingIntervalMs: read(`${QUEUES}.maxPollingInterval`, MINUTE, 'a time from "00:00:00.1"', (text) =>
      within(millisecondsOf(text), 100),
    ),
    isBase64: read(`${QUEUES}.messageEncoding`, true, '"base64" or "none"', (text) =>
      /^(base64|none)$/i.test(text) ? /base64/i.test(text) : undefined,
    ),
    functionTimeoutMs: read("functionTimeout", 30 * MINUTE, 'a time from "00:00:01", or -1', (text) =>
      text === "-1" ? Infinity : within(millisecondsOf(text), SECOND),
    ),
    allowedFunctions:
      Array.isArray(allowed) && allowed.length > 0
        ? allowed.map((name) => String(name).toLowerCase())
        : undefined,
  };
}

function within(value: number, min: number, max = Infinity): number | undefined {
  return value >= min && value <= max ? value : undefined;
}

/** As .NET reads a TimeSpan, for which a bare number is days. */
function millisecondsOf(text: string): number {
  if (/^\d+$/.test(text)) return Number(text) * DAY;
  const [, days = 0, hours, minutes, seconds = 0] = TIME_SPAN.exec(text) ?? [];
  return Math.round(
    Number(days) * DAY + Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND,
  );
}

export function formatTimeSpan(milliseconds: number): string {
  const days = Math.floor(milliseconds / DAY);
  return (days > 0 ? `${days}.` : "") + new Date(milliseconds).toISOString().slice(11, 19);
}
