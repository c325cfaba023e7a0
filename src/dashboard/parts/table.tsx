import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";

interface TableProps {
  label: string;
  /** A heading that starts with "#" is over numbers. */
  headings: string[];
  /** Shown in place of a table with no rows. */
  empty: ComponentChildren;
  /** Its rows are about to be replaced. */
  isStale?: boolean;
  /** On a phone each row becomes a block, for a table whose cells say what they are. */
  isStacked?: boolean;
  children: JSX.Element[];
}

/** On a narrow screen it scrolls sideways, by keyboard too. */
export function Table({ label, headings, empty, isStale, isStacked, children }: TableProps): JSX.Element {
  if (children.length === 0) return <p class="card empty">{empty}</p>;
  return (
    <div class={isStale ? "card scroll stale" : "card scroll"} tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label} class={isStacked ? "stacked" : undefined}>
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

/** By label. A link that leads nowhere is undefined, and is still shown, so that it keeps the focus. */
type PageLinks = Record<string, string | undefined>;

/** It goes right after its table, whose top it brings into sight. */
export function Pager({ position, links }: { position: string; links: PageLinks }): JSX.Element {
  const pager = useRef<HTMLDivElement>(null);
  const showTop = (): void => pager.current!.previousElementSibling!.scrollIntoView();
  return (
    <div ref={pager} class="buttons end">
      <span class="muted">{position}</span>
      {Object.entries(links).map(([name, href]) => (
        <a
          key={name}
          class="button"
          aria-disabled={!href}
          href={href ?? location.hash}
          onClick={href ? showTop : undefined}
        >
          {name}
        </a>
      ))}
    </div>
  );
}

export type Property = [name: string, value: ComponentChildren];

/** A list of names and values. Those with no value are left out. */
export function Properties({ properties }: { properties: Property[] }): JSX.Element {
  return (
    <dl>{properties.map(([name, value]) => value !== undefined && [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>
  );
}
