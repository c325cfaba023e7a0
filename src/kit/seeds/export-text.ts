import yaml from "js-yaml";
import { printable } from "../../util/log";
import { randomUUID } from "../../util/random";
import type { MessageDescription, Seed } from "./schemas";
import { type ExportRecord, queuesToFill } from "./export-records";

/** How a seed is written. No syntax leaves a control character raw. */
export interface SeedSyntax {
  outline(seed: Seed): string;
  /** The text that stands for a queue's messages in the outline. */
  gap(placeholder: string): string;
  message(message: MessageDescription, isFirst: boolean, indent: string): string;
  endOfList(indent: string): string;
  damaged(count: number, indent: string): string;
}

const toYaml = (value: unknown): string => yaml.dump(value, { lineWidth: -1, noRefs: true });

export const JSON_SYNTAX: SeedSyntax = {
  outline: (seed) => `${JSON.stringify(seed, undefined, 2).replace(/[^\n]+/g, printable)}\n`,
  gap: (placeholder) => ` "${placeholder}"`,
  message: (message, isFirst, indent) =>
    `${isFirst ? " [" : ","}\n${indent}  ${printable(JSON.stringify(message))}`,
  endOfList: (indent) => `\n${indent}]`,
  damaged: (count, indent) => `,\n${indent}"damagedMessages": ${count}`,
};

export const YAML_SYNTAX: SeedSyntax = {
  outline: toYaml,
  gap: (placeholder) => ` ${placeholder}`,
  message: (message, _, indent) => `\n${toYaml([message]).slice(0, -1)}`.replaceAll("\n", `\n${indent}  `),
  endOfList: () => "",
  damaged: (count, indent) => `\n${indent}damagedMessages: ${count}`,
};

/** The export as a seed file, a page at a time. */
export async function* exportText(
  records: AsyncIterable<ExportRecord>,
  syntax: SeedSyntax,
): AsyncGenerator<string> {
  let surroundings: string[] = [];
  let indent = "";
  let written = 0;
  const textToNextGap = (): string => {
    const text = surroundings.pop()!;
    const lastLine = text.slice(text.lastIndexOf("\n") + 1);
    indent = " ".repeat(/^[ -]*/.exec(lastLine)![0].length);
    written = 0;
    return text;
  };
  for await (const record of records) {
    if ("outline" in record) {
      const placeholder = `messages-${randomUUID()}`;
      for (const queue of queuesToFill(record.outline)) Object.assign(queue, { messages: placeholder });
      surroundings = syntax.outline(record.outline).split(syntax.gap(placeholder)).reverse();
      yield textToNextGap();
      continue;
    }
    yield record.messages.map((message) => syntax.message(message, written++ === 0, indent)).join("");
    if (!record.end) continue;
    yield written > 0 ? syntax.endOfList(indent) : " []";
    if (record.end.damaged > 0) yield syntax.damaged(record.end.damaged, indent);
    yield textToNextGap();
  }
}
