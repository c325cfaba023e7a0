// Compares our answers with recorded ones, in which whatever varies between runs is masked.

/** Besides the placeholders, the recordings have one stand-in account and one stand-in host. */
const MASK = /(<[a-z-]+(?::\d+)?>|\b1{12}\b|http:\/\/sqs\.<region>\.[^/]+)/;
const FORMS = {
  uuid: "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
  "sequence-number": "\\d+",
  resource: "[^:/]+",
};
/** The recorder parsed these when they held JSON. */
const JSON_TEXTS = ["Body", "Policy"];

/** One comparer serves one test, since placeholders keep their values from step to step. */
function createComparer({ endpoint, region, account }) {
  const bound = new Map([
    ["<partition>", "aws"],
    ["<region>", region],
  ]);

  function patternOf(mask) {
    if (mask.startsWith("http")) return escape(endpoint);
    if (!mask.startsWith("<")) return account;
    return FORMS[/[a-z-]+/.exec(mask)[0]] ?? ".+?";
  }

  function bind(placeholder, value) {
    if (bound.has(placeholder)) return bound.get(placeholder) === value;
    if ([...bound.values()].includes(value)) return false;
    bound.set(placeholder, value);
    return true;
  }

  function matchesText(recorded, ours) {
    const parts = recorded.split(MASK);
    const masks = parts.filter((_, index) => index % 2);
    const pattern = parts.map((part, index) => (index % 2 ? `(${patternOf(part)})` : escape(part)));
    const values = new RegExp(`^${pattern.join("")}$`).exec(ours)?.slice(1);
    return values?.every((value, index) => !masks[index].startsWith("<") || bind(masks[index], value));
  }

  function matchesValue(recorded, ours, key) {
    // The recorder masked by key, which also caught a whole message attribute named "timestamp".
    if (recorded === "timestamp") return key === "timestamp" ? ours !== undefined : /^\d+$/.test(ours);
    if (key === "NextToken" && recorded) return typeof ours === "string" && ours !== "";
    if (ours instanceof Uint8Array) return recorded === asPythonBytes(ours);
    if (typeof recorded === "string" && typeof ours === "string") return matchesText(recorded, ours);
    return recorded === ours;
  }

  /** Gives `{ path, recorded, ours }` for each difference. */
  return function compare(recorded, ours, path = []) {
    const key = path.at(-1);
    if (isTree(recorded) && JSON_TEXTS.includes(key)) ours = parseOrKeep(ours);
    if (isTree(recorded) && isTree(ours) && Array.isArray(recorded) === Array.isArray(ours)) {
      const keys = new Set([...Object.keys(recorded), ...Object.keys(ours)]);
      return [...keys].flatMap((child) => compare(recorded[child], ours[child], [...path, child]));
    }
    return matchesValue(recorded, ours, key) ? [] : [{ path: path.join("."), recorded, ours }];
  };
}

const isTree = (value) => typeof value === "object" && value !== null;
const escape = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function parseOrKeep(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function asPythonBytes(bytes) {
  const hex = (character) => `\\x${Buffer.from(character, "latin1").toString("hex")}`;
  return `b'${Buffer.from(bytes)
    .toString("latin1")
    .replace(/[^ -~]/g, hex)}'`;
}

module.exports = { createComparer };
