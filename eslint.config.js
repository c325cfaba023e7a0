const fs = require("node:fs");
const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const globals = require("globals");
const ts = require("typescript-eslint");

/** Which folders of src each folder may import. */
const LAYERS = {
  util: [],
  engine: ["util"],
  store: ["engine", "util"],
  sandbox: ["engine", "util"],
  net: ["engine", "sandbox", "util"],
  protocols: ["engine", "sandbox", "net", "util"],
  kit: ["engine", "sandbox", "protocols", "util"],
  api: ["engine", "sandbox", "net", "protocols", "kit", "util"],
  client: ["engine", "sandbox", "net", "protocols", "kit", "api", "util"],
  dashboard: ["kit", "api", "client", "util"],
  functions: ["protocols", "client", "util"],
  cli: ["protocols", "store", "kit", "api", "client", "functions", "util"],
};
const PROTOCOLS = fs
  .readdirSync(`${__dirname}/src/protocols`, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);

const layerRules = Object.entries(LAYERS).map(([folder, allowed]) => {
  const banned = Object.keys(LAYERS).filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    {
      regex: `^(\\.\\./)+(${banned.join("|")})/`,
      message: `src/${folder} may import only: ${allowed.join(", ") || "nothing else in src"}.`,
    },
  ];
  if (folder === "sandbox")
    patterns.push({ regex: "^node:(https?|net)$", message: "A sandbox knows no sockets." });
  return { files: [`src/${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
});

/** Refuses these protocols' names in identifiers, strings and so imports. */
function forbidNames(names) {
  const pattern = `/${names.join("|")}/i`;
  const places = [
    "Identifier[name=P]",
    "Literal[value=P]",
    "TemplateElement[value.raw=P]",
    "JSXText[value=P]",
  ];
  const selector = places.map((place) => place.replace("=P", `=${pattern}`)).join(", ");
  const message = "Only its own folder, the list and the package's exports may name a protocol.";
  return { "no-restricted-syntax": ["error", { selector, message }] };
}

const namingRules = [
  {
    files: ["src/**/*.{ts,mts,tsx}"],
    ignores: ["src/index.ts", "src/protocols/index.ts", "src/functions/**", "src/cli/commands/functions.ts"],
    rules: forbidNames(PROTOCOLS),
  },
  ...PROTOCOLS.map((name) => ({
    files: [`src/protocols/${name}/**`],
    rules: forbidNames(PROTOCOLS.filter((other) => other !== name)),
  })),
];

const FAKEABLE = "A user's test may fake this. Use src/util/real-time.ts.";
const PINNABLE = "A user's test may pin this to one value. Use src/util/random.ts.";

module.exports = defineConfig(
  { ignores: ["build", "dist", "coverage", "**/dotnet/*/{bin,obj}"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["**/*.test.{js,ts}"], languageOptions: { globals: globals.jest } },
  { files: ["tests/**/*.ts"], extends: [ts.configs.recommended] },
  {
    files: ["src/**/*.{ts,mts,tsx}"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  {
    files: ["src/**/*.ts"],
    ignores: ["src/dashboard/**"],
    rules: {
      "no-restricted-globals": [
        "error",
        ...[
          "setTimeout",
          "setInterval",
          "setImmediate",
          "clearTimeout",
          "clearInterval",
          "queueMicrotask",
          "performance",
        ].map((name) => ({ name, message: FAKEABLE })),
      ],
      "no-restricted-properties": [
        "error",
        { object: "Date", property: "now", message: FAKEABLE },
        { object: "process", property: "nextTick", message: FAKEABLE },
        { object: "Math", property: "random", message: PINNABLE },
      ],
      // Not the rule of the same name below, which would replace this one.
      "@typescript-eslint/no-restricted-imports": [
        "error",
        { name: "node:timers", message: FAKEABLE },
        { name: "node:timers/promises", message: FAKEABLE },
        { name: "uuid", message: PINNABLE },
        { name: "node:crypto", importNames: ["randomBytes", "randomInt", "randomUUID"], message: PINNABLE },
      ],
    },
  },
  layerRules,
  namingRules,
);
