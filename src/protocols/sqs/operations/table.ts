import type { SqsCall, SqsResult } from "./call";
import { cancelMessageMoveTask, listMessageMoveTasks, startMessageMoveTask } from "./move-tasks";
import { addPermission, removePermission } from "./permissions";
import * as queues from "./queues";
import { receiveMessage } from "./receive";
import { sendMessage, sendMessageBatch } from "./send";
import * as settle from "./settle";
import { listQueueTags, tagQueue, untagQueue } from "./tags";

/** One that returns nothing has no result element in the Query protocol. */
export type Operation = (call: SqsCall) => SqsResult | Promise<SqsResult> | void;

const TABLE = {
  SendMessage: sendMessage,
  SendMessageBatch: sendMessageBatch,
  ReceiveMessage: receiveMessage,
  DeleteMessage: settle.deleteMessage,
  DeleteMessageBatch: settle.deleteMessageBatch,
  ChangeMessageVisibility: settle.changeMessageVisibility,
  ChangeMessageVisibilityBatch: settle.changeMessageVisibilityBatch,
  CreateQueue: queues.createQueue,
  DeleteQueue: queues.deleteQueue,
  GetQueueUrl: queues.getQueueUrl,
  ListQueues: queues.listQueues,
  GetQueueAttributes: queues.getQueueAttributes,
  SetQueueAttributes: queues.setQueueAttributes,
  PurgeQueue: queues.purgeQueue,
  ListDeadLetterSourceQueues: queues.listDeadLetterSourceQueues,
  StartMessageMoveTask: startMessageMoveTask,
  CancelMessageMoveTask: cancelMessageMoveTask,
  ListMessageMoveTasks: listMessageMoveTasks,
  TagQueue: tagQueue,
  UntagQueue: untagQueue,
  ListQueueTags: listQueueTags,
  AddPermission: addPermission,
  RemovePermission: removePermission,
};
export type OperationName = keyof typeof TABLE;

/** Both protocols are codecs on this one set. */
export const OPERATIONS = new Map<string, Operation>(Object.entries(TABLE));
