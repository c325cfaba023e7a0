// The values of Number attributes. They stay text, since they may be more exact than a double.
const NUMBER = /^([+-]?)(?=\.?\d)(\d{0,200})(?:\.(\d{0,200}))?(e[+-]?\d{1,3})?$/i;
const MAX_DIGITS = 38;
const MIN_POWER = -128;
const MAX_POWER = 126;

/** Undefined if SQS takes it. */
export function problemWithNumber(text: string): string | undefined {
  const [match, , whole = "", fraction = "", exponent = "e0"] = NUMBER.exec(text) ?? [];
  if (!match) return "can't be cast to a number";
  const fromFirstDigit = (whole + fraction).replace(/^0+/, "");
  const significant = fromFirstDigit.replace(/0+$/, "");
  if (significant === "") return undefined;
  if (significant.length > MAX_DIGITS) return `has more than ${MAX_DIGITS} significant digits`;
  const power = fromFirstDigit.length - fraction.length - 1 + Number(exponent.slice(1));
  const highestPower = significant === "1" ? MAX_POWER : MAX_POWER - 1;
  if (power < MIN_POWER || power > highestPower) return `is not between 10^${MIN_POWER} and 10^${MAX_POWER}`;
  return undefined;
}

/** Without leading and trailing zeros. */
export function trimNumber(text: string): string {
  const [, sign, whole = "", fraction = "", exponent = ""] = NUMBER.exec(text)!;
  const decimals = `.${fraction}`.replace(/\.?0*$/, "");
  return `${sign}${whole.replace(/^0+/, "") || "0"}${decimals}${exponent}`;
}
