import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type { QueueInfo } from "../../kit/queues/schemas";
import { Samples } from "../samples";
import { type QueuesByKey, STATES } from "../connection";
import { number } from "../text";

/** Its name is also its colour's class. A value is undefined where it is not known. */
type ChartSeries = [name: string, values: (number | undefined)[]];

const HEIGHT = 100;
/** The chart widens from this as samples come, so that it is not a sliver at first. */
const MIN_SECONDS = 10;
const ACTIVITIES = ["sent", "received", "deleted"] as const;

/** Samples do not change, so each is added up once. */
const totals = new WeakMap<QueuesByKey, Record<string, number>>();

/** The depth and the rates of one queue, or of all. */
export function Charts({ present, queueKey }: { present: QueuesByKey; queueKey?: string }): JSX.Element {
  const history = useContext(Samples);
  const figuresOf = (queues: QueuesByKey): Record<string, number> => {
    if (queueKey) return sum([queues.get(queueKey)]);
    if (!totals.has(queues)) totals.set(queues, sum(queues.values()));
    return totals.get(queues)!;
  };
  const figures = history.map(({ queues }) => queues && figuresOf(queues));
  const depths = figures.with(-1, figuresOf(present));
  const states = STATES.filter((name) => name !== "buried" || depths.some((figure) => figure?.buried));
  const rate = (name: string, index: number): number | undefined => {
    const [before, after] = [figures[index - 1], figures[index]];
    // What happened while the page was not following would all seem to have happened in one second.
    if (!before || !after || history[index - 1]!.connectedAt !== history[index]!.connectedAt)
      return undefined;
    // A count falls when a queue is deleted, and that is no negative rate.
    return (
      (Math.max(0, after[name]! - before[name]!) * 1000) / (history[index]!.time - history[index - 1]!.time)
    );
  };
  const ages = history.map(({ time }) => (history.at(-1)!.time - time) / 1000);
  return (
    <div class="charts">
      <Chart
        title="Depth"
        ages={ages}
        series={states.map((name) => [name, depths.map((figure) => figure?.[name])])}
      />
      <Chart
        title="Messages a second"
        ages={ages}
        series={ACTIVITIES.map((name) => [name, figures.map((_, index) => rate(name, index))])}
      />
    </div>
  );
}

/** `ages` are in seconds, one for each value. */
function Chart({
  title,
  ages,
  series,
}: {
  title: string;
  ages: number[];
  series: ChartSeries[];
}): JSX.Element {
  const top = roundUp(Math.max(1, ...series.flatMap(([, values]) => values.map((value) => value ?? 0))));
  const seconds = Math.max(MIN_SECONDS, Math.round(ages[0]!));
  const pointOf = (value: number, index: number): string =>
    `${Math.max(0, seconds - ages[index]!)},${HEIGHT - (value / top) * HEIGHT}`;
  return (
    <figure class="card">
      <figcaption>
        <strong>{title}</strong>
        {series.map(([name, values]) => (
          <span key={name} class={`key ${name}`}>
            {name} <b class="figure">{values.at(-1) === undefined ? "–" : number(values.at(-1)!)}</b>
          </span>
        ))}
      </figcaption>
      <div class="axis">{number(top)}</div>
      <svg
        viewBox={`0 0 ${seconds} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title} over the last ${seconds} seconds`}
      >
        {series
          .toReversed()
          .map(([name, values]) =>
            linesOf(values, pointOf).map((points) => <polyline class={name} points={points} />),
          )}
      </svg>
      <div class="axis ends">
        <span>{seconds} s ago</span>
        <span>now</span>
      </div>
    </figure>
  );
}

function sum(queues: Iterable<QueueInfo | undefined>): Record<string, number> {
  const total = { ready: 0, delayed: 0, leased: 0, buried: 0, sent: 0, received: 0, deleted: 0 };
  for (const queue of queues) {
    for (const name of STATES) total[name] += queue?.counts[name] ?? 0;
    for (const name of ACTIVITIES) total[name] += queue?.activity[name] ?? 0;
  }
  return total;
}

/** The runs of known values, each as a line's points. */
function linesOf(values: ChartSeries[1], pointOf: (value: number, index: number) => string): string[] {
  const lines: string[][] = [[]];
  values.forEach((value, index) =>
    value === undefined ? lines.push([]) : lines.at(-1)!.push(pointOf(value, index)),
  );
  return lines.filter((points) => points.length > 0).map((points) => points.join(" "));
}

function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].find((step) => step * power >= value)! * power;
}
