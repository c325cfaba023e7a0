import type { IncomingMessage, ServerResponse } from "node:http";
import { v4 as uuid } from "uuid";
import { Exchange, originOf, type Trouble } from "../http/exchange";
import type { Outcome, Realm } from "../http/realm";
import type { Reply } from "../http/reply";
import type { LogSink } from "../support/log";
import { MIB } from "../support/units";
import { authenticate, type SqsAccounts } from "./auth";
import type { Codec } from "./codecs/codec";
import { jsonCodec } from "./codecs/json";
import { queryCodec } from "./codecs/query";
import { invalid, SQS_ERRORS, SqsError, type SqsErrorName } from "./errors";
import { Input } from "./input";
import { queuesOf } from "./model";
import { resumeMoveTasks } from "./mover";
import { type Output, splitQueueUrl } from "./operations/call";
import { OPERATIONS } from "./operations/table";

export interface SqsServiceOptions {
  accounts: SqsAccounts;
  /** The server's own, where a request that names no account is recorded. */
  realm: Realm;
  strict: boolean;
  log: LogSink | undefined;
}

/** Room for a 1 MiB message in which every character is a six-byte escape. */
const MAX_BODY_BYTES = 7 * MIB;

/** The Amazon SQS endpoint. */
export class SqsService {
  constructor(private readonly options: SqsServiceOptions) {
    resumeMoveTasks(options.realm.engine, options.accounts.mainSqsAccountId);
  }

  async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange = new Exchange(incoming, response, this.options, "sqs");
    const codec = incoming.headers["x-amz-target"] === undefined ? queryCodec : jsonCodec;
    const requestId = uuid();
    exchange.subject.callId = (incoming.headers["amz-sdk-invocation-id"] as string | undefined) ?? "";
    let outcome: Outcome = { status: 200, outcome: "OK" };
    let reply: Reply;
    try {
      reply = await this.answer(exchange, incoming, codec, requestId, outcome);
    } catch (error) {
      const refusal = error instanceof SqsError ? error : toSqsError(exchange.classify(error));
      outcome = { status: refusal.status, outcome: refusal.name, reason: refusal.message };
      reply = codec.failure(refusal, requestId);
    }
    exchange.finish(reply, `sqs:${exchange.subject.queue}`, outcome);
  }

  refuseMalformed(reason: string): Reply {
    this.options.log?.("refusal", `400 SerializationException: ${reason}`);
    return queryCodec.failure(new SqsError("SerializationException", reason), uuid());
  }

  private async answer(
    exchange: Exchange,
    incoming: IncomingMessage,
    codec: Codec,
    requestId: string,
    outcome: Outcome,
  ): Promise<Reply> {
    const body = await exchange.readBody(MAX_BODY_BYTES);
    const { account, region } = authenticate(incoming, body, this.options.accounts);
    exchange.realm = account.realm;
    exchange.subject.account = account.id;

    const { action, fields } = codec.decode(incoming, body);
    if (!action) throw new SqsError("MissingAction");
    const operation = OPERATIONS.get(action);
    if (!operation)
      throw new SqsError(
        "InvalidAction",
        `The action ${action.slice(0, 100)} is not valid for this endpoint.`,
      );
    exchange.subject.operation = action;
    if (incoming.method !== "POST" && incoming.method !== "GET")
      throw new SqsError("UnsupportedOperation", "Use POST or GET.");
    const input = new Input(fields);
    const path = incoming.url!.split("?", 1)[0];
    const queueUrl = input.text("QueueUrl") ?? (path === "/" ? undefined : path);
    exchange.subject.queue =
      input.text("QueueName") ??
      input.text("SourceArn")?.split(":").pop() ??
      splitQueueUrl(queueUrl ?? "").name;

    const { engine } = account.realm;
    const encode = (output: Output | void): Reply => {
      if (action === "ReceiveMessage")
        outcome.messages = (output?.Messages as unknown[] | undefined)?.length ?? 0;
      return codec.success(action, output ?? undefined, requestId);
    };
    return await exchange.perform(() => {
      const queues = queuesOf(engine, account.id);
      const output = operation({
        exchange,
        engine,
        queues,
        input,
        queueUrl,
        origin: originOf(incoming),
        region,
        strict: this.options.strict,
      });
      return output instanceof Promise ? output.then(encode) : encode(output);
    });
  }
}

function toSqsError({ kind, message }: Trouble): SqsError {
  if (kind === "injected" && message in SQS_ERRORS) return new SqsError(message as SqsErrorName);
  if (kind === "tooLarge") return invalid(`One or more parameters are invalid. Reason: ${message}`);
  return new SqsError(
    kind === "malformed"
      ? "SerializationException"
      : kind === "busy"
        ? "ServiceUnavailable"
        : "InternalFailure",
    message,
  );
}
