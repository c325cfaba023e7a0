import { KIB } from "../../util/units";
import { AzureError } from "./errors";
import type { Metadata } from "./model";

const PREFIX = "x-ms-meta-";
const MAX_METADATA_BYTES = 8 * KIB;

/** From the raw headers, because Node's own view changes the case of names and joins repeats. */
export function metadataFromHeaders(rawHeaders: string[]): Metadata {
  const metadata: Metadata = [];
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = rawHeaders[index]!;
    if (name.toLowerCase().startsWith(PREFIX))
      metadata.push([name.slice(PREFIX.length), rawHeaders[index + 1]!]);
  }
  checkMetadata(metadata);
  return metadata;
}

export function metadataToHeaders(metadata: Readonly<Metadata>): string[] {
  return metadata.flatMap(([name, value]) => [PREFIX + name, value]);
}

export function checkMetadata(metadata: Metadata): void {
  const seen = new Set<string>();
  const invalid = (reason: string): AzureError => new AzureError("InvalidMetadata", { reason });
  let bytes = 0;
  for (const [name, value] of metadata) {
    if (name === "") {
      throw new AzureError("EmptyMetadataKey", {
        details: { MetadataValue: value },
        reason: "A metadata name is empty.",
      });
    }
    if (!/^[A-Za-z_]\w*$/.test(name)) throw invalid(`The metadata name "${name}" is not a C# identifier.`);
    if (seen.has(name.toLowerCase())) throw invalid(`The metadata name "${name}" is given twice.`);
    if (/[^\t\x20-\x7e\x80-\xff]|^[ \t]|[ \t]$/.test(value)) {
      throw invalid(
        `The value of metadata "${name}" cannot be carried by an HTTP header. Keep to Latin-1, on one line, with no space at either end.`,
      );
    }
    seen.add(name.toLowerCase());
    bytes += name.length + value.length;
  }
  if (bytes > MAX_METADATA_BYTES) {
    throw new AzureError("MetadataTooLarge", {
      reason: `Metadata may take ${MAX_METADATA_BYTES} bytes, not ${bytes}.`,
    });
  }
}

export function isSameMetadata(a: Readonly<Metadata>, b: Readonly<Metadata>): boolean {
  const values = new Map(a.map(([name, value]) => [name.toLowerCase(), value]));
  return a.length === b.length && b.every(([name, value]) => values.get(name.toLowerCase()) === value);
}
