// Where a search from the dashboard matches a message.
import { isIdMeant, MIN_OPAQUE_LENGTH, plainTextOf } from "../../util/search";
import type { Match, MessageInfo } from "./schemas";

const CONTEXT = { before: 24, after: 200 };

export function matcherFor(search: string): (message: MessageInfo) => Match | undefined {
  const pattern = new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const isLong = search.length >= MIN_OPAQUE_LENGTH;
  return ({ id, text, binary, group, attributes = {} }) => {
    const places: [field: string, value: string | false | undefined][] = [
      ["text", binary ? Buffer.from(text, "base64").toString() : plainTextOf(text)],
      ["id", isIdMeant(id, search) && id],
      ["group", group],
      ...Object.entries(attributes).map(([name, { StringValue = "" }]): [string, string] => [
        "attribute",
        `${name}: ${StringValue}`,
      ]),
      ["text", isLong && text],
    ];
    for (const [field, value] of places) {
      const hit = value ? pattern.exec(value) : null;
      if (hit) return matchOf(field, hit);
    }
    return undefined;
  };
}

function matchOf(field: string, { 0: found, index, input }: RegExpExecArray): Match {
  const start = Math.max(0, index - CONTEXT.before);
  const end = index + found.length;
  return {
    field,
    before: (start > 0 ? "…" : "") + input.slice(start, index),
    found,
    after: input.slice(end, end + CONTEXT.after),
  };
}
