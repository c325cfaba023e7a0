// The examples need no configuration. This only keeps the repository's own from applying to them.
module.exports = { testPathIgnorePatterns: ["/node_modules/", "/vitest/"] };
