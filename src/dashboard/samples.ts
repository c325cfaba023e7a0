// The last two minutes of the queues' counts, for the charts.
import { createContext } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ServerState, QueuesByKey } from "./connection";

export interface ChartSample {
  time: number;
  /** Undefined while the page was not following the server. */
  queues?: QueuesByKey;
  connectedAt: number;
}

export const Samples = createContext<ChartSample[]>([]);

const KEPT_MS = 120_500;

/** One sample a second, which also keeps every countdown on the page moving. */
export function useSamples({ queues, connectedAt }: ServerState, isFollowing: boolean): ChartSample[] {
  const present = { queues: isFollowing ? queues : undefined, connectedAt };
  const latest = useRef(present);
  const [samples, setSamples] = useState<ChartSample[]>([{ time: performance.now(), ...present }]);
  latest.current = present;
  useEffect(() => {
    const sample = (): void => {
      const now = performance.now();
      setSamples((kept) => [
        ...kept.filter(({ time }) => now - time < KEPT_MS),
        { time: now, ...latest.current },
      ]);
    };
    const timer = setInterval(sample, 1000);
    return () => clearInterval(timer);
  }, []);
  return samples;
}
