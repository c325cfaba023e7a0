// What the charts draw.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Live, Queues } from "./live";

export interface Sample {
  time: number;
  /** Undefined while the page was not following the server. */
  queues?: Queues;
  connectedAt: number;
}

const KEPT_MS = 120_500;

/** One sample a second, which also keeps every countdown on the page moving. */
export function useHistory({ queues, connectedAt }: Live, isFollowing: boolean): Sample[] {
  const present = { queues: isFollowing ? queues : undefined, connectedAt };
  const latest = useRef(present);
  const [samples, setSamples] = useState<Sample[]>([{ time: performance.now(), ...present }]);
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
