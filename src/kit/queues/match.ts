// Where a search matches a message.
import type { Body, Delivery } from "../../engine/message";
import type { KitAdapter } from "../../protocols/kit-adapter";
import { type StoredText, TextSearch } from "../../util/search";
import type { Match, MessageInfo } from "./schemas";

const CONTEXT = { before: 24, after: 200 };

/** What a person can read of a message, besides its id and its text. */
export type Labels = Pick<MessageInfo, "binary" | "group" | "attributes">;
export type Searched = Labels & Partial<StoredText> & { id: string };

export function labelsOf(
  adapter: KitAdapter | undefined,
  group: string | undefined,
  properties: Body["properties"],
): Labels {
  return { group, ...(properties ? adapter?.describeProperties?.(properties) : undefined) };
}

export function searchedOf(adapter: KitAdapter | undefined, { message, body }: Delivery): Searched {
  return { id: message.id, text: body.text, ...labelsOf(adapter, message.group, body.properties) };
}

export class Matcher {
  private readonly search: TextSearch;

  constructor(search: string) {
    this.search = new TextSearch(search);
  }

  fits(message: Searched): boolean {
    return this.placeIn(message) !== undefined;
  }

  matchIn(message: Searched): Match | undefined {
    const [field, reading] = this.placeIn(message) ?? [];
    if (field === undefined || reading === undefined) return undefined;
    const [start, end] = this.search.rangeIn(reading);
    const from = Math.max(0, start - CONTEXT.before);
    return {
      field,
      before: (from > 0 ? "…" : "") + reading.slice(from, start),
      found: reading.slice(start, end),
      after: reading.slice(end, end + CONTEXT.after),
    };
  }

  private placeIn(message: Searched): [field: string, reading: string] | undefined {
    const { id, text, binary, truncated, group, attributes } = message;
    const inField = (field: string, stored: StoredText): ReturnType<Matcher["placeIn"]> => {
      const reading = this.search.readingOf(stored);
      return reading === undefined ? undefined : [field, reading];
    };
    let place = text === undefined ? undefined : inField("text", { text, binary, truncated });
    if (this.search.meansId(id)) place ??= ["id", id];
    if (group !== undefined) place ??= inField("group", { text: group });
    for (const [name, { StringValue, BinaryValue }] of Object.entries(attributes ?? {})) {
      const value = StringValue ?? BinaryValue ?? "";
      place ??= inField("attribute", { text: `${name}: ${value}` }) ?? inField("attribute", { text: value });
    }
    return place;
  }
}
