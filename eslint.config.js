const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const globals = require("globals");
const ts = require("typescript-eslint");

/** Which folders of src each folder may import. */
const LAYERS = {
  support: [],
  xml: ["support"],
  engine: ["support"],
  store: ["engine", "support"],
  http: ["engine", "support"],
  azure: ["engine", "http", "xml", "support"],
  sqs: ["engine", "http", "xml", "support"],
  dashboard: ["control", "azure", "support"],
  control: ["engine", "http", "xml", "azure", "sqs", "support"],
};
const FOLDERS = [...Object.keys(LAYERS), "cli"];

const layerRules = Object.entries(LAYERS).map(([folder, allowed]) => {
  const banned = FOLDERS.filter((other) => other !== folder && !allowed.includes(other));
  const pattern = {
    regex: `^(\\.\\./)+(${banned.join("|")})/`,
    message: `src/${folder} may import only: ${allowed.join(", ") || "nothing else in src"}.`,
  };
  return {
    files: [`src/${folder}/**`],
    rules: { "no-restricted-imports": ["error", { patterns: [pattern] }] },
  };
});

const FAKEABLE = "A user's test may fake this. Use src/support/real-time.ts.";

module.exports = defineConfig(
  { ignores: ["dist", "coverage"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["**/*.test.{js,ts}"], languageOptions: { globals: globals.jest } },
  { files: ["tests/**/*.ts"], extends: [ts.configs.recommended] },
  {
    files: ["src/**/*.{ts,tsx}"],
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
        ].map((name) => ({ name, message: FAKEABLE })),
      ],
      "no-restricted-properties": [
        "error",
        { object: "Date", property: "now", message: FAKEABLE },
        { object: "process", property: "nextTick", message: FAKEABLE },
      ],
    },
  },
  layerRules,
);
