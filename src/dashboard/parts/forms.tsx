import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Reads a form's field by name. An empty or unticked one is undefined. */
export type FormValues = (name: string) => string | undefined;

export function onSubmit(
  handle: (values: FormValues, form: HTMLFormElement) => void,
): (event: JSX.TargetedEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    handle((name) => (data.get(name) as string | null) || undefined, event.currentTarget);
  };
}

/** Its control has the name that the API gives the field, so that an error about it can show its label. */
export function Field({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

export function Checkbox({
  label,
  ...input
}: { label: string } & JSX.IntrinsicElements["input"]): JSX.Element {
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

interface SearchBoxProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** Writes to a parameter of the URL, and follows it when something else changes it, such as Back. */
export function SearchBox({ label, value, onChange }: SearchBoxProps): JSX.Element {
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
