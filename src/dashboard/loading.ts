import { useEffect, useRef, useState } from "preact/hooks";
import { codeOf, messageOf } from "../support/errors";

const MIN_REFRESH_MS = 400;

/**
 * Loads at once when `subject` changes, and again when `version` does: one load at a time, with a pause
 * between, so that a busy server is not made busier. The last data stays until there is newer.
 */
export function useLoaded<Data>(
  subject: string,
  version: unknown,
  load: (signal: AbortSignal) => Promise<Data>,
): { data?: Data; error?: string; isCurrent: boolean } {
  const [result, setResult] = useState<{ subject?: string; data?: Data; error?: string }>({});
  const latest = useRef(version);
  latest.current = version;
  useEffect(() => {
    const stop = new AbortController();
    void (async () => {
      for (
        let loaded: unknown = stop;
        !stop.signal.aborted;
        await new Promise((resolve) => setTimeout(resolve, MIN_REFRESH_MS))
      ) {
        if (loaded === latest.current) continue;
        loaded = latest.current;
        const outcome = await load(stop.signal).then(
          (data) => ({ data }),
          (error: unknown) => {
            if (codeOf(error) === "Unavailable") loaded = stop;
            return { error: messageOf(error) };
          },
        );
        if (!stop.signal.aborted) setResult(({ data }) => ({ subject, data, ...outcome }));
      }
    })();
    return () => stop.abort();
  }, [subject]);
  return { ...result, isCurrent: result.subject === subject };
}
