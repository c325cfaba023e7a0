// How a queue is set up.
import type { JSX } from "preact";
import type { QueueSettings } from "../../kit/queues/schemas";
import { roughDuration } from "../../util/duration";
import { plural } from "../../util/plural";
import type { QueueProps } from "../connection";
import { dateAndTime } from "../text";
import { type Property, Properties } from "./table";
import { QueueLink } from "./names";

/** Settings whose value is a queue's name, such as a push queue's error queue. */
const NAMES_A_QUEUE = /[._]queue(_name)?$/;

export function Settings({ server, queue, settings }: QueueProps & { settings: QueueSettings }): JSX.Element {
  const { deadLetterQueue: target, deadLetterSources: sources, retentionMs, pausedUntil } = settings;
  const link = ({ name, region, maxReceives }: (typeof sources)[0]): JSX.Element => (
    <>
      <QueueLink server={server} queue={{ ...queue, name, region }} /> after {plural(maxReceives, "receive")}
    </>
  );
  const own = flatten(settings.settings, "")
    .filter(([path, value]) => value !== "" || !NAMES_A_QUEUE.test(path))
    .map(([path, value]): Property => [
      path,
      NAMES_A_QUEUE.test(path) ? <QueueLink server={server} queue={{ ...queue, name: value }} /> : value,
    ]);
  return (
    <>
      {pausedUntil && (
        <p class="warning">It is paused, and delivers nothing until {dateAndTime(pausedUntil)}.</p>
      )}
      {target && <p>Its messages are dead-lettered to {link(target)}.</p>}
      {sources.length > 0 && (
        <p>
          It takes the dead letters of{" "}
          {sources.map((source, index) => [index > 0 && ", and of ", link(source)])}.
        </p>
      )}
      <details>
        <summary>Settings</summary>
        <div class="card padded settings">
          <Properties
            properties={[["Messages are kept for", retentionMs && roughDuration(retentionMs)], ...own]}
          />
          <p class="muted">
            {own.length > 0 || retentionMs ? "All other" : "All its"} settings are at their defaults.
          </p>
        </div>
      </details>
    </>
  );
}

/** Each value under its path in a seed, which needs no knowledge of the protocol. */
function flatten(value: unknown, path: string): [path: string, value: string][] {
  if (typeof value !== "object" || value === null) return [[path, String(value)]];
  return Object.entries(value).flatMap(([key, inner]) => flatten(inner, path ? `${path}.${key}` : key));
}
