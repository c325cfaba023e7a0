// Dead-letter queues and move tasks.
const { randomUUID } = require("node:crypto");
const { text, times } = require("../helpers");

const EVERYTHING = { AttributeNames: ["All"], MessageAttributeNames: ["All"] };
const STARTED = "start-message-move-task-response";
const LISTED = "list-message-move-task-response";

/** Makes a dead-letter queue, and queues that give up on a message after one receive. */
async function deadLetterQueue({ queue, sqs }, feederCount = 1) {
  const dead = await queue();
  const SourceArn = await dead.arn();
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: SourceArn, maxReceiveCount: 1 });
  return {
    dead,
    feeders: await Promise.all(times(feederCount, () => queue({ RedrivePolicy }))),
    start: (input) => sqs.startMessageMoveTask({ SourceArn, ...input }),
    list: () => sqs.listMessageMoveTasks({ SourceArn }),
  };
}

async function receiveRepeatedly(q, count, input) {
  const messages = [];
  for (let left = count; left > 0; left--) messages.push(...((await q.receive(input)).Messages ?? []));
  return messages;
}

async function deadLetter(feeder, count) {
  for (const body of times(count, (index) => `message-${index}`)) await feeder.send(body);
  await receiveRepeatedly(feeder, 2 * count, { VisibilityTimeout: 0 });
}

/** Readies `count` dead letters for a move to a third queue. */
async function readyToMove(stage, count, MaxNumberOfMessagesPerSecond) {
  const { feeders, start, list } = await deadLetterQueue(stage);
  const destination = await stage.queue();
  const DestinationArn = await destination.arn();
  await deadLetter(feeders[0], count);
  return { destination, list, start: () => start({ DestinationArn, MaxNumberOfMessagesPerSecond }) };
}

const movingBackTo =
  (...feederSteps) =>
  async (stage) => {
    const { dead, feeders, start, list } = await deadLetterQueue(stage, feederSteps.length);
    await stage.check("source-arn", dead.arn());
    for (const [index, feeder] of feeders.entries()) {
      await stage.check(feederSteps[index], feeder.arn());
      await deadLetter(feeder, 2);
    }
    await stage.check(STARTED, start());
    await stage.advance(1);
    await stage.check(LISTED, list());
  };

/** Cancels with a handle of AWS's form that no task has. */
const cancelUnknown = (sqs, sourceArn) =>
  sqs.cancelMessageMoveTask({ TaskHandle: btoa(JSON.stringify({ taskId: randomUUID(), sourceArn })) });

/** The recorded lists are in the order of their bodies, and lack the sender. */
function asRecordedList(messages) {
  for (const { Attributes } of messages) delete Attributes.SenderId;
  return messages.toSorted((a, b) => a.Body.localeCompare(b.Body));
}

module.exports = {
  async test_dead_letter_queue_message_attributes(stage) {
    const { check } = stage;
    const { dead, feeders } = await deadLetterQueue(stage);
    const [q] = feeders;
    await check("dlq-arn", dead.arn());
    await check("sourcen-arn", q.arn());
    const AWSTraceHeader = text("Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1");
    await q.send("message-1", {
      MessageAttributes: { MyAttribute: text("foobar") },
      MessageSystemAttributes: { AWSTraceHeader },
    });
    await q.send("message-2");
    await check(
      "rec-pre-dlq",
      receiveRepeatedly(q, 4, { ...EVERYTHING, VisibilityTimeout: 0 }),
      asRecordedList,
    );
    await check("dlq-messages", receiveRepeatedly(dead, 2, EVERYTHING), asRecordedList);
  },

  async test_basic_move_task_workflow(stage) {
    const { start, list } = await readyToMove(stage, 2);
    await stage.check(STARTED, start());
    await stage.advance(1);
    await stage.check(LISTED, list());
  },

  test_move_task_workflow_with_default_destination: movingBackTo("original-source"),
  test_move_task_workflow_with_multiple_sources_as_default_destination: movingBackTo(
    "original-source-1",
    "original-source-2",
  ),

  async test_move_task_with_throughput_limit(stage) {
    const { start } = await readyToMove(stage, 4, 1);
    await stage.check(STARTED, start());
  },

  async test_move_task_cancel(stage) {
    const { check, advance, sqs } = stage;
    const { start, list } = await readyToMove(stage, 10, 1);
    const { TaskHandle } = await start();
    // The recorded test went on once two messages had arrived: one at the start, and one a second later.
    await advance(1);
    await check("list-while", list());
    await check("cancel", sqs.cancelMessageMoveTask({ TaskHandle }));
    await advance(30);
    await check("list-after", list());
  },

  async test_move_task_delete_destination_queue_while_running(stage) {
    const { destination, start, list } = await readyToMove(stage, 10, 1);
    await start();
    await destination.call("deleteQueue");
    await stage.advance(30);
    await stage.check("list", list());
  },

  async test_start_multiple_move_tasks(stage) {
    const { start } = await readyToMove(stage, 10, 1);
    await start();
    await stage.check("error", start());
  },

  async test_source_needs_redrive_policy({ check, queue, sqs }) {
    const [SourceArn, DestinationArn] = await Promise.all(times(2, async () => (await queue()).arn()));
    await check("error", sqs.startMessageMoveTask({ SourceArn, DestinationArn }));
  },

  async test_destination_needs_to_exist(stage) {
    const { dead, start } = await deadLetterQueue(stage);
    await stage.check("error", start({ DestinationArn: `${await dead.arn()}-missing` }));
  },

  async test_cancel_with_invalid_task_handle({ check, sqs }) {
    await check("error", sqs.cancelMessageMoveTask({ TaskHandle: "foobared" }));
  },

  async test_cancel_with_invalid_source_arn_in_task_handle({ check, sqs }) {
    await check("error", cancelUnknown(sqs, "arn:aws:sqs:us-east-1:123456789012:missing"));
  },

  async test_cancel_with_invalid_task_id_in_task_handle({ check, queue, sqs }) {
    await check("error", cancelUnknown(sqs, await (await queue()).arn()));
  },
};
