import type { ComponentChildren, JSX } from "preact";

export type Fact = [name: string, value: ComponentChildren];

/** One whose value is undefined is left out. */
export function Facts({ facts }: { facts: Fact[] }): JSX.Element {
  return <dl>{facts.map(([name, value]) => value !== undefined && [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>;
}
