// All that is recorded and yet not compared. Each rule is matched against "TEST STEP", and must match something.

const NOT_REBUILT = [
  {
    entries: /^test_fifo_group_visibility_extends_with_change_message_visibility\[.*-invisible\] /,
    reason:
      "The test no longer has these variants, so their requests are unknown. Its current ones recorded the same answers.",
  },
  {
    entries: /^test_receive_empty_queue\[\w+\] empty_short_poll_resp_no_param$/,
    reason: "The test no longer has this step, so its request is unknown.",
  },
];

/** Counts that came out of a race on AWS. Ours must be whole numbers, and the rest of the entry must match. */
const RACES = [
  {
    entries: /^test_move_task_cancel list-after$/,
    path: "Results.0.ApproximateNumberOfMessagesMoved",
    reason: "It tells how long AWS took to stop a cancelled task.",
  },
  {
    entries: /^test_move_task_delete_destination_queue_while_running list$/,
    path: "Results.0.ApproximateNumberOfMessagesMoved",
    reason: "It tells how long AWS took to notice that the destination was gone.",
  },
];

module.exports = { NOT_REBUILT, RACES };
