const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d)(?:(:\d\d)(?:\.(\d{1,9}))?)?(Z|[+-]\d\d:\d\d)?)?$/;

/** A time in one of the forms that policies and SAS tokens allow, in UTC with seven decimals. */
export function normalizeIsoTime(text: string): string | undefined {
  const [, date, minutes = "00:00", seconds = ":00", fraction = "", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  const time = new Date(`${date}T${minutes}${seconds}${zone}`);
  // Date rolls the 30th of February over into March.
  if (Number.isNaN(time.getTime()) || !new Date(date!).toISOString().startsWith(date!)) return undefined;
  const utc = time.toISOString();
  return /^\d{4}-/.test(utc) ? `${utc.slice(0, 19)}.${fraction.padEnd(7, "0").slice(0, 7)}Z` : undefined;
}

/** NaN if the text is not such a time. */
export function parseIsoTime(text: string): number {
  return Date.parse(normalizeIsoTime(text) ?? "");
}
