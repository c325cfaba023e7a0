// Each has a `buggy` and a `corrected` worker, the `scenario` that tests either, and the `effects` that show the bug.
module.exports = {
  "not-idempotent": require("./not-idempotent"),
  "trusts-order": require("./trusts-order"),
  "dedupes-by-message-id": require("./dedupes-by-message-id"),
  "marks-done-first": require("./marks-done-first"),
  "stops-for-good": require("./stops-for-good"),
  "gives-up-untried": require("./gives-up-untried"),
  "ignores-failed": require("./ignores-failed"),
  "random-deduplication-id": require("./random-deduplication-id"),
  "deletes-first": require("./deletes-first"),
  "two-writes": require("./two-writes"),
  "lease-ends": require("./lease-ends"),
  "stale-receipt": require("./stale-receipt"),
  "drops-buffer": require("./drops-buffer"),
  "deletes-in-finally": require("./deletes-in-finally"),
  "check-then-act": require("./check-then-act"),
  "sqs-consumer": require("./sqs-consumer"),
};
