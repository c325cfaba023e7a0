import { useEffect, useRef, useState } from "preact/hooks";
import { codeOf, messageOf } from "../util/errors";

const MIN_REFRESH_MS = 400;
/** After a slow load the pause is this many times as long, up to a limit. */
const PAUSE_PER_LOAD = 4;
const MAX_REFRESH_MS = 5000;

interface LoadResult<Data> {
  data?: Data;
  error?: string;
  /** The server answered NotFound. */
  isGone?: boolean;
}

/**
 * Loads at once when `target` changes, and again when `version` does: one load at a time, with a pause
 * between, so that a busy server is not made busier. The last data stays until there is newer.
 */
export function useLoaded<Data>(
  target: string,
  version: unknown,
  load: (signal: AbortSignal) => Promise<Data>,
): LoadResult<Data> & { isCurrent: boolean } {
  const [result, setResult] = useState<LoadResult<Data> & { target?: string }>({});
  const latest = useRef(version);
  latest.current = version;
  useEffect(() => {
    const stop = new AbortController();
    let loaded: unknown = stop;
    const refresh = async (): Promise<void> => {
      loaded = latest.current;
      const outcome = await load(stop.signal).then(
        (data) => ({ data }),
        (error: unknown) => {
          if (codeOf(error) === "Unavailable") loaded = stop;
          return { error: messageOf(error), isGone: codeOf(error) === "NotFound" };
        },
      );
      if (!stop.signal.aborted) setResult(({ data }) => ({ target, data, ...outcome }));
    };
    void (async () => {
      while (!stop.signal.aborted) {
        const startedAt = performance.now();
        if (loaded !== latest.current) await refresh();
        const pauseMs = Math.min(MAX_REFRESH_MS, (performance.now() - startedAt) * PAUSE_PER_LOAD);
        await new Promise((resolve) => setTimeout(resolve, Math.max(MIN_REFRESH_MS, pauseMs)));
      }
    })();
    return () => stop.abort();
  }, [target]);
  return { ...result, isCurrent: result.target === target };
}
