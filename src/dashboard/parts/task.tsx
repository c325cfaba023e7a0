// Runs the request behind a button or form, and shows its error or that it is slow.
import type { JSX } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { detailsOf } from "../../util/control-error";
import { messageOf } from "../../util/errors";
import { InDoubtError, isAnyChangeUnanswered } from "../api";
import { ConnectedAt } from "../connection";
import { announce, dismiss, type Outcome } from "../outcomes";
import { capitalized } from "../text";

const SLOW_MS = 1500;
const IN_DOUBT = "The action may have happened, or may still happen.";

/** Thrown by work that was done, but not quite as it was asked. */
export class Caveat extends Error {}

export interface AsyncTask {
  /** The error, or a notice that the server is slow. */
  status: JSX.Element;
  isBusy: boolean;
  isSlow: boolean;
  /** Something has happened or may have, so "Cancel" would promise too much. */
  isPastCancelling: boolean;
  /** Does nothing while earlier work is under way, so that presses do not pile up at a server that is stuck. */
  attempt: (work: () => Promise<unknown>, form?: HTMLFormElement) => void;
}

interface TaskState {
  isBusy?: boolean;
  isSlow?: boolean;
  error?: unknown;
  form?: HTMLFormElement;
  /** The connection on which the error came. */
  connection?: number;
}

/** Under its `name`, work that outlasts its dialog or screen goes on reporting to the page. */
export function useTask(name?: string): AsyncTask {
  const [state, setState] = useState<TaskState>({});
  const { current: task } = useRef({ isRunning: false, isShown: true, connection: 0, onHidden() {} });
  task.connection = useContext(ConnectedAt);
  useEffect(
    () => () => {
      task.isShown = false;
      task.onHidden();
    },
    [],
  );
  const attempt: AsyncTask["attempt"] = (work, form) => {
    if (task.isRunning) return;
    task.isRunning = true;
    setState({ isBusy: true });
    let notice: Outcome | undefined;
    const announceWait = (): void => {
      if (name && isAnyChangeUnanswered())
        notice = announce(`${name}: no answer yet. ${IN_DOUBT}`, { isTrouble: true });
    };
    const timer = setTimeout(() => {
      setState({ isBusy: true, isSlow: true });
      if (task.isShown) task.onHidden = announceWait;
      else announceWait();
    }, SLOW_MS);
    const end = (error?: unknown): void => {
      clearTimeout(timer);
      Object.assign(task, { isRunning: false, onHidden() {} });
      setState({ error, form, connection: task.connection });
      dismiss(notice);
      if (error && name && !task.isShown) announce(`${name}: ${messageOf(error)}`, { isTrouble: true });
      else if (notice) announce(`${name}: done.`);
    };
    work().then(() => end(), end);
  };
  const { isBusy = false, isSlow = false, error } = state;
  const isPastCancelling = isSlow || error instanceof Caveat || error instanceof InDoubtError;
  return { status: <Status {...state} />, isBusy, isSlow, isPastCancelling, attempt };
}

function Status({ isSlow, error, form, connection }: TaskState): JSX.Element | null {
  const hasReconnected = useContext(ConnectedAt) !== connection;
  const warning = (text: string): JSX.Element => (
    <p class="warning" role="alert">
      {text}
    </p>
  );
  if (isSlow) return warning(`Waiting for the server… ${isAnyChangeUnanswered() ? IN_DOUBT : ""}`);
  if (error instanceof Caveat) return warning(error.message);
  // A form is still filled in, and invites a second try.
  if (error instanceof InDoubtError && hasReconnected && form)
    return warning("The server is back, but it never answered. The action may have happened.");
  return error && !hasReconnected ? <ErrorMessage message={withFieldLabel(form, error)} /> : null;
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
