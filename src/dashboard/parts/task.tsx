// Runs the request behind a button or form, and shows its error or that it is slow.
import type { JSX } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import { detailsOf } from "../../util/control-error";
import { messageOf } from "../../util/errors";
import { ConnectedAt } from "../connection";
import { capitalized } from "../text";

const SLOW_MS = 1500;

export interface AsyncTask {
  /** The error, or a notice that the server is slow. */
  status: JSX.Element;
  isBusy: boolean;
  /** Does nothing while earlier work is under way, so that presses do not pile up at a server that is stuck. */
  attempt: (work: () => Promise<unknown>, form?: HTMLFormElement) => void;
}

export function useTask(): AsyncTask {
  const [state, setState] = useState<{
    isBusy?: boolean;
    isSlow?: boolean;
    error?: string;
    connection?: number;
  }>({});
  const isRunning = useRef(false);
  const connection = useRef(0);
  connection.current = useContext(ConnectedAt);
  const attempt: AsyncTask["attempt"] = (work, form) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const timer = setTimeout(() => setState({ isBusy: true, isSlow: true }), SLOW_MS);
    const end = (error?: string): void => {
      clearTimeout(timer);
      isRunning.current = false;
      setState({ error, connection: connection.current });
    };
    work().then(
      () => end(),
      (error: unknown) => end(withFieldLabel(form, error)),
    );
  };
  const status = state.isSlow ? (
    <p class="warning" role="alert">
      Waiting for the server…
    </p>
  ) : (
    <ErrorMessage message={state.connection === connection.current ? state.error : undefined} />
  );
  return { status, isBusy: state.isBusy ?? false, attempt };
}

export function ErrorMessage({ message }: { message: string | undefined }): JSX.Element | null {
  return message ? (
    <p class="problem" role="alert">
      {message}
    </p>
  ) : null;
}

/** The second click of a double click lands on whatever the first one has put under the pointer. */
export function isSecondClick(event: MouseEvent): boolean {
  return event.detail > 1;
}

/** Names the form's field by its label, where the API names it by a path such as messages[0].delay. */
function withFieldLabel(form: HTMLFormElement | undefined, error: unknown): string {
  const { path, problem } = detailsOf(error);
  if (!form || !path || !problem) return messageOf(error);
  const control = form.elements.namedItem(path.split(".").at(-1)!) as HTMLInputElement | null;
  const label = control?.labels?.[0]?.querySelector("span")?.textContent;
  return label ? `${label}: ${problem}` : capitalized(problem);
}
