// The AWS SDK would say in every test file that its future releases need Node 22.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

module.exports = {
  roots: ["<rootDir>/tests"],
  // Jest would apply the __mocks__ of the first to every test. The second has a config of its own.
  modulePathIgnorePatterns: ["<rootDir>/tests/frameworks/mocks/", "<rootDir>/tests/conformance/"],
  testMatch: ["**/*.test.ts"],
  transform: { "\\.ts$": ["ts-jest", { diagnostics: false }] },
  // Most tests wait on sockets or child processes, so one worker for each core is not too many.
  maxWorkers: "100%",
  // Only a hang should reach it, even on a busy machine.
  testTimeout: 180_000,
};
