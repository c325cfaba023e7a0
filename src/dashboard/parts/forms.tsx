import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../support/errors";

/** Reads a form's field by name. An empty or unticked one is undefined. */
export type Values = (name: string) => string | undefined;

interface ActionProps {
  /** The button that opens it. */
  label: string;
  title: string;
  submit: string;
  isDestructive?: boolean;
  run: (values: Values) => Promise<unknown>;
  children?: ComponentChildren;
}

/** Runs work for a control, and keeps its error to show beside it. */
export function useWork(): {
  error: JSX.Element | null;
  isBusy: boolean;
  attempt: (work: () => Promise<unknown>) => void;
} {
  const [state, setState] = useState<{ isBusy: boolean; message?: string }>({ isBusy: false });
  const attempt = (work: () => Promise<unknown>): void => {
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: unknown) => setState({ isBusy: false, message: messageOf(error) }),
    );
  };
  return { error: <Problem message={state.message} />, isBusy: state.isBusy, attempt };
}

export function Problem({ message }: { message: string | undefined }): JSX.Element | null {
  return message ? (
    <p class="problem" role="alert">
      {message}
    </p>
  ) : null;
}

export function onSubmit(
  handle: (values: Values) => void,
): (event: JSX.TargetedEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    handle((name) => (data.get(name) as string | null) || undefined);
  };
}

/** The browser's own modal dialog, which holds the focus, closes on Escape, and gives the focus back. */
export function Dialog(props: {
  title: string;
  isWide?: boolean;
  onClose: () => void;
  children: (close: () => void) => ComponentChildren;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog
      ref={dialog}
      class={props.isWide ? "wide" : undefined}
      aria-label={props.title}
      onClose={props.onClose}
    >
      <h2>{props.title}</h2>
      {props.children(() => dialog.current?.close())}
    </dialog>
  );
}

/** A button that asks before it acts. */
export function Action({
  label,
  title,
  submit,
  isDestructive,
  run,
  children,
  isPrimary,
}: ActionProps & { isPrimary?: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button class={isPrimary ? "primary" : undefined} onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          {(close) => <ActionForm {...{ submit, isDestructive, run, close }}>{children}</ActionForm>}
        </Dialog>
      )}
    </>
  );
}

function ActionForm({
  submit,
  isDestructive,
  run,
  close,
  children,
}: Omit<ActionProps, "label" | "title"> & { close: () => void }): JSX.Element {
  const { error, isBusy, attempt } = useWork();
  return (
    <form onSubmit={onSubmit((values) => isBusy || attempt(() => run(values).then(close)))}>
      {children}
      {error}
      <div class="buttons end">
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button class={isDestructive ? "danger" : "primary"} aria-disabled={isBusy}>
          {submit}
        </button>
      </div>
    </form>
  );
}

export function Field({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

export function Tick({
  label,
  ...input
}: { label: string } & JSX.InputHTMLAttributes<HTMLInputElement>): JSX.Element {
  return (
    <label class="tick">
      <input type="checkbox" {...input} /> {label}
    </label>
  );
}

export function Options({ values }: { values: string[] }): JSX.Element {
  return (
    <>
      {values.map((value) => (
        <option key={value}>{value}</option>
      ))}
    </>
  );
}

/** Writes to a parameter of the URL, and follows it when something else changes it, such as Back. */
export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const [typed] = useState<string[]>([]);
  useLayoutEffect(() => {
    // The URL follows the keys a moment late, and must not undo the newer ones.
    const echo = typed.indexOf(value);
    typed.splice(0, echo < 0 ? typed.length : echo + 1);
    if (echo < 0) input.current!.value = value;
  }, [value]);
  const onInput = (): void => {
    typed.push(input.current!.value);
    onChange(input.current!.value);
  };
  return <input ref={input} type="search" aria-label={label} placeholder={label} onInput={onInput} />;
}
