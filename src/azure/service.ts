import { hash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { v4 as uuid } from "uuid";
import { type Answer, Exchange, type Trouble } from "../http/exchange";
import type { HostRule } from "../http/hosts";
import type { Realm } from "../http/realm";
import type { Reply } from "../http/reply";
import type { LogSink } from "../support/log";
import { KIB } from "../support/units";
import type { Account } from "./accounts";
import { type Address, addressOf } from "./address";
import { type AuthOptions, authorize } from "./auth/authorize";
import type { Principal } from "./auth/bearer";
import { corsHeaders, preflight } from "./cors";
import { AZURE_ERRORS, AzureError, type AzureErrorCode, explained } from "./errors";
import { checkQueueName, type CorsRule, queuesOf } from "./model";
import { messageTooLarge } from "./operations/message-xml";
import { type Operation, operationOf } from "./operations/table";
import { AzureRequest } from "./request";
import { type Asker, errorReply, type Result, successReply } from "./response";
import { Throttle } from "./throttle";
import { FIRST_VERSION, invalidVersion, NEWEST_KNOWN_VERSION, supports } from "./versions";

export interface AzureServiceOptions extends AuthOptions {
  accounts: ReadonlyMap<string, Account>;
  pathStyleOnly: boolean;
  hosts: HostRule;
  /** Where a request that names no account is recorded. */
  realm: Realm;
  log: LogSink | undefined;
}

/** Room for a 64 KiB text in which every character is a ten-byte character reference. */
const MAX_BODY_BYTES = 1024 * KIB;
/** The SDKs that send one request id with all the attempts of a call. Python's makes a new one each time. */
const KEEPS_ITS_ID = /azsdk-(js|net|java|go|cpp)-/i;

/** The Azure Queue Storage endpoint. */
export class AzureService {
  private readonly throttle: Throttle | undefined;

  constructor(private readonly options: AzureServiceOptions) {
    this.throttle = options.strict ? new Throttle() : undefined;
  }

  handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = new AzureRequest(incoming);
    const exchange = new Exchange(incoming, response, this.options, "azure");
    exchange.subject.callId = request.header("x-ms-client-request-id") ?? "";
    let address: Address | undefined;
    const withCors = (answer: Answer): Answer => {
      const { headers } = answer.reply;
      if (address) headers.push(...corsHeaders(request, corsRulesOf(address), headers));
      return answer;
    };
    return exchange.respond(
      () => withoutSignature(request.path),
      async () => {
        if (request.version === undefined) throw invalidVersion(request.statedVersion!);
        address = addressOf(request, this.options.accounts, this.options.pathStyleOnly);
        exchange.realm = address.account.realm;
        exchange.subject.account = address.account.name;
        exchange.subject.queue = withoutSignature(address.segments[0] ?? "");
        const result = await this.answer(exchange, request, address);
        const outcome = { status: result.status, outcome: "OK", messages: result.messages };
        return withCors({ reply: successReply(request, result), outcome });
      },
      (error) => {
        const refusal = error instanceof AzureError ? error : toAzureError(exchange.classify(error));
        const outcome = {
          status: refusal.status,
          outcome: refusal.code,
          reason: withoutSignature(refusal.reason),
        };
        return withCors({ reply: errorReply(request, refusal), outcome });
      },
    );
  }

  refuseMalformed(reason: string): Reply {
    this.options.log?.("refusal", `400 InvalidInput: ${reason}`);
    const asker: Asker = {
      id: uuid(),
      method: "",
      version: NEWEST_KNOWN_VERSION,
      statedVersion: undefined,
      header: () => undefined,
    };
    return errorReply(asker, explained("InvalidInput", reason));
  }

  private async answer(exchange: Exchange, request: AzureRequest, address: Address): Promise<Result> {
    if (request.method === "OPTIONS") {
      exchange.subject.operation = "Preflight";
      exchange.isAuthorized = true;
      return preflight(request, corsRulesOf(address));
    }
    const operation = operationOf(request, address);
    exchange.subject.operation = operation.name;
    const reading = exchange.readBody(MAX_BODY_BYTES);
    const body = Buffer.isBuffer(reading) ? reading : await reading;
    const principal = this.admit(request, address, operation);
    exchange.isAuthorized = true;
    if (address.segments.length > 0) checkQueueName(address.segments[0]!);
    exchange.subject.fingerprint = () => fingerprintOf(request, body);

    const { account, segments } = address;
    const queueName = segments[0] ?? "";
    const throttledQueue = segments.length > 1 ? queueName : "";
    return await exchange.perform(() => {
      this.throttle?.admit(account.name, throttledQueue);
      const queues = queuesOf(account.realm.engine, account.name);
      const [version, query, strict] = [request.version!, request.query, this.options.strict];
      const result = operation.run({
        exchange,
        clock: account.realm.engine.clock,
        request,
        address,
        version,
        query,
        body,
        queues,
        queueName,
        principal,
        strict,
      });
      if (result.messages) this.throttle?.count(account.name, throttledQueue, result.messages - 1);
      return result;
    });
  }

  /** The checks that come before any operation. */
  private admit(request: AzureRequest, address: Address, operation: Operation): Principal | undefined {
    const version = request.version!;
    if (operation.since && !supports(version, operation.since)) {
      throw invalidVersion(
        version,
        `${operation.name} needs x-ms-version ${FIRST_VERSION[operation.since]} or later.`,
      );
    }
    const stranger =
      !address.account.isPrivate &&
      request.isFromPageAtItsHost &&
      this.options.hosts.refusalOf(request.header("host"));
    if (stranger) throw explained("AuthorizationFailure", stranger);
    const principal = authorize(request, address, operation, this.options);
    if (address.isSecondary && !operation.readOnly) {
      throw new AzureError("InsufficientAccountPermissions", {
        reason: "The secondary endpoint is read-only.",
      });
    }
    return principal;
  }
}

/** Empty for a client whose request ids can be relied on. */
function fingerprintOf(request: AzureRequest, body: Buffer): string {
  const agent = `${request.header("user-agent")} ${request.header("x-ms-useragent")}`;
  if (KEEPS_ITS_ID.test(agent)) return "";
  return hash(
    "sha256",
    [request.clientAddress, agent, request.method, request.incoming.url, body].join("\n"),
  );
}

function toAzureError({ kind, message }: Trouble): AzureError {
  if (kind === "tooLarge") return messageTooLarge();
  if (kind === "injected" && message in AZURE_ERRORS) return new AzureError(message as AzureErrorCode);
  return explained(
    kind === "malformed" ? "InvalidInput" : kind === "busy" ? "ServerBusy" : "InternalError",
    message,
  );
}

function corsRulesOf({ account }: Address): readonly CorsRule[] {
  const { engine } = account.realm;
  return engine.failure ? [] : (queuesOf(engine, account.name).settings?.cors ?? []);
}

/** A SAS that was joined to its URL wrongly ends up in the path, or in another parameter's value. */
function withoutSignature(text: string): string {
  return text.includes("sig") ? text.replace(/sig(=|%3D)[^&]*/gi, "sig=…") : text;
}
