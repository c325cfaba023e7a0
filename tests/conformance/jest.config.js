const base = require("../../jest.config");

module.exports = {
  ...base,
  rootDir: "../..",
  roots: ["<rootDir>/tests/conformance"],
  modulePathIgnorePatterns: [],
  testMatch: ["**/suite.ts"],
  // The comparison with beanstalkd allows a second's difference, so nothing may compete with it.
  maxWorkers: 1,
  testTimeout: 600_000,
};
