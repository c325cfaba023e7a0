import type { JSX } from "preact";
import type { QueueInfo } from "../../control/shapes";
import type { Queues, Sample } from "../live";
import { number } from "../text";

/** Its name is also its colour's class. */
type Series = [name: string, values: number[]];

const HEIGHT = 100;
/** The chart widens from this as samples come, so that it is not a sliver at first. */
const MIN_SECONDS = 10;
const STATES = ["ready", "delayed", "leased"] as const;
const ACTIVITIES = ["sent", "received", "deleted"] as const;

/** Samples do not change, so each is added up once. */
const totals = new WeakMap<Queues, Record<string, number>>();

/** Of one queue, or of all. */
export function Charts({
  history,
  present,
  queueKey,
}: {
  history: Sample[];
  present: Queues;
  queueKey?: string;
}): JSX.Element {
  const figuresOf = (queues: Queues): Record<string, number> => {
    if (queueKey) return sum([queues.get(queueKey)]);
    if (!totals.has(queues)) totals.set(queues, sum(queues.values()));
    return totals.get(queues)!;
  };
  const figures = history.map(({ queues }) => figuresOf(queues));
  const depths = figures.with(-1, figuresOf(present));
  // A count falls when a queue is deleted or the server restarts, and that is no negative rate.
  const rate = (name: string, index: number): number =>
    index === 0
      ? 0
      : (Math.max(0, figures[index]![name]! - figures[index - 1]![name]!) * 1000) /
        (history[index]!.time - history[index - 1]!.time);
  return (
    <div class="charts">
      <Chart title="Depth" series={STATES.map((name) => [name, depths.map((figure) => figure[name]!)])} />
      <Chart
        title="Messages a second"
        series={ACTIVITIES.map((name) => [name, figures.map((_, index) => rate(name, index))])}
      />
    </div>
  );
}

function Chart({ title, series }: { title: string; series: Series[] }): JSX.Element {
  const top = roundUp(Math.max(1, ...series.flatMap(([, values]) => values)));
  const seconds = Math.max(MIN_SECONDS, series[0]![1].length - 1);
  const points = (values: number[]): string =>
    values
      .map((value, index) => `${seconds + 1 - values.length + index},${HEIGHT - (value / top) * HEIGHT}`)
      .join(" ");
  return (
    <figure class="card">
      <figcaption>
        <strong>{title}</strong>
        {series.map(([name, values]) => (
          <span key={name} class={`key ${name}`}>
            {name} <b class="figure">{number(values.at(-1)!)}</b>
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
        {series.toReversed().map(([name, values]) => (
          <polyline key={name} class={name} points={points(values)} />
        ))}
      </svg>
      <div class="axis ends">
        <span>{seconds} s ago</span>
        <span>now</span>
      </div>
    </figure>
  );
}

function sum(queues: Iterable<QueueInfo | undefined>): Record<string, number> {
  const total = { ready: 0, delayed: 0, leased: 0, sent: 0, received: 0, deleted: 0 };
  for (const queue of queues) {
    for (const name of STATES) total[name] += queue?.counts[name] ?? 0;
    for (const name of ACTIVITIES) total[name] += queue?.activity[name] ?? 0;
  }
  return total;
}

function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].find((step) => step * power >= value)! * power;
}
