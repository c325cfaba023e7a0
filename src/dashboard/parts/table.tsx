import type { ComponentChildren, JSX } from "preact";

interface TableProps {
  label: string;
  /** A heading that starts with "#" is over numbers. */
  headings: string[];
  /** Shown in place of a table with no rows. */
  empty: ComponentChildren;
  /** Its rows are about to be replaced. */
  isStale?: boolean;
  children: JSX.Element[];
}

/** On a narrow screen it scrolls sideways, by keyboard too. */
export function Table({ label, headings, empty, isStale, children }: TableProps): JSX.Element {
  if (children.length === 0) return <p class="card empty">{empty}</p>;
  return (
    <div class={isStale ? "card scroll stale" : "card scroll"} tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading} class={heading.startsWith("#") ? "number" : undefined}>
                {heading.replace(/^#/, "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
