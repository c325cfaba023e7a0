import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { onSubmit, type FormValues } from "./forms";
import { isSecondClick, useTask } from "./task";

interface FormDialogProps {
  title: string;
  submit: string;
  isDestructive?: boolean;
  run: (values: FormValues) => Promise<unknown>;
  children?: ComponentChildren;
}

interface ActionProps extends FormDialogProps {
  /** The button that opens it. */
  label: string;
  isPrimary?: boolean;
  /** Turns the button off. A dialog that is open stays so, with what has been typed in it. */
  isOff?: boolean;
}

/** The browser's own modal dialog, which traps the focus, closes on Escape, and gives the focus back. */
export function Dialog(props: {
  title: string;
  isWide?: boolean;
  /** Escape does not close it. */
  isLocked?: boolean;
  onClose: () => void;
  children: (close: () => void) => ComponentChildren;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  useLayoutEffect(() => {
    if (!props.isLocked) return undefined;
    // Refusing the cancel event is not enough, since a second Escape overrules that.
    const refuse = (event: KeyboardEvent): void => void (event.key === "Escape" && event.preventDefault());
    addEventListener("keydown", refuse);
    return () => removeEventListener("keydown", refuse);
  }, [props.isLocked]);
  return (
    <dialog
      ref={dialog}
      class={props.isWide ? "wide" : undefined}
      aria-label={props.title}
      tabIndex={-1}
      onClose={props.onClose}
    >
      <h2>{props.title}</h2>
      {props.children(() => dialog.current?.close())}
    </dialog>
  );
}

/** A button that asks before it acts. */
export function Action({ label, isPrimary, isOff, ...question }: ActionProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button class={isPrimary ? "primary" : undefined} aria-disabled={isOff} onClick={() => setOpen(!isOff)}>
        {label}
      </button>
      {isOpen && <FormDialog {...question} onClose={() => setOpen(false)} />}
    </>
  );
}

/** The server cannot undo a request, so Cancel is off while one runs. If that takes long, it becomes Close. */
export function FormDialog(props: FormDialogProps & { onClose: () => void }): JSX.Element {
  const { title, submit, isDestructive, run, children, onClose } = props;
  const { status, isBusy, isSlow, isPastCancelling, attempt } = useTask(title.replace(/\?$/, ""));
  const isLocked = isBusy && !isSlow;
  return (
    <Dialog title={title} isLocked={isLocked} onClose={onClose}>
      {(close) => (
        <form onSubmit={onSubmit((values, form) => attempt(() => run(values).then(close), form))}>
          {children}
          {status}
          <div class="buttons end">
            <button
              type="button"
              aria-disabled={isLocked}
              onClick={(event) => isLocked || isSecondClick(event) || close()}
            >
              {isPastCancelling ? "Close" : "Cancel"}
            </button>
            <button
              class={isDestructive ? "danger" : "primary"}
              aria-disabled={isBusy}
              onClick={(event) => isSecondClick(event) && event.preventDefault()}
            >
              {submit}
            </button>
          </div>
        </form>
      )}
    </Dialog>
  );
}
