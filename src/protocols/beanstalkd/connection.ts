// One client: reads its commands, runs them strictly in order, and answers each once what it did is stored.
import { once } from "node:events";
import type { Socket } from "node:net";
import { COPIES_OF_A_BODY } from "../../engine/receiving";
import { STALL_TIMEOUT_MS } from "../../net/limits";
import { SocketConnection } from "../../net/socket-connection";
import type { Failure } from "../../sandbox/outcome";
import { RequestContext } from "../../sandbox/request-context";
import type { Sandbox, WorkerIdentity } from "../../sandbox/sandbox";
import { andThen, isPromise } from "../../util/and-then";
import { nextLoopTurn } from "../../util/real-time";
import { KIB } from "../../util/units";
import type { TubeRegistry } from "./tube-registry";
import type { CommandCall, Reply, CommandResult } from "./commands/call";
import { describe, type OperationName, OPERATIONS } from "./commands/table";
import { BEANSTALKD_ERRORS, BeanstalkdError, type ErrorCode } from "./errors";
import { SocketReader, MAX_LINE_BYTES } from "./socket-reader";
import { ACCOUNT, type JobBody, toBody } from "./model";
import { badFormat, type Command, parse, refused } from "./parser";
import { Session } from "./session";

/** How an HTTP request or a TLS handshake begins. A web page can send either, with commands further down. */
const FROM_A_BROWSER = /^([A-Z-]+ (\/|\*|https?:)|\p{Cc}\p{Cc})/u;
/** Pipelined commands share one write to the store, and other clients are served, after at most this many. */
const MAX_UNANSWERED = 256;
const MAX_SMALL_REPLY_BYTES = KIB;
/** The memory that each chunk of a body costs, however small it is. */
const BUFFER_BYTES = 200;

export class ClientConnection {
  private readonly input: SocketReader;
  private readonly connection: SocketConnection;
  private readonly session: Session;
  /** Resolves when all the replies so far have been given to the socket. Undefined once they have. */
  private answered: Promise<void> | undefined;
  private isBusy = false;

  constructor(
    private readonly socket: Socket,
    private readonly sandbox: Sandbox,
    private readonly registry: TubeRegistry,
    private readonly maxJobSize: number,
    private readonly worker: WorkerIdentity | undefined,
  ) {
    this.input = new SocketReader(socket.on("error", () => {}));
    this.connection = new SocketConnection(socket);
    this.session = new Session(registry);
  }

  /** For a server that is stopping. */
  closeIfIdle(): void {
    if (!this.isBusy) void andThen(this.answered, () => this.socket.destroySoon());
  }

  async serve(): Promise<void> {
    try {
      await this.runCommands();
    } catch (error) {
      this.sandbox.engine.report(error);
    }
    if (this.input.hasStalled)
      this.logCutOff(`did not finish a Beanstalkd command within ${STALL_TIMEOUT_MS} ms`);
    this.isBusy = false;
    const context = this.newContext("disconnect");
    // The engine hears of a failed write from the store.
    while (!context.act(() => this.session.releaseSome()))
      await Promise.allSettled([this.sandbox.engine.written(), nextLoopTurn()]);
    context.act(() => this.session.close());
    context.memory.release();
    await this.answered;
    this.socket.destroySoon();
  }

  private async runCommands(): Promise<void> {
    const { input, socket, sandbox } = this;
    for (let count = 1; ; count++) {
      this.isBusy = false;
      let line;
      while (!(line = input.takeLine()) && !input.isEnded) await input.more();
      if (!line || socket.destroyed || sandbox.closing.isLatched) return;
      if (count === 1 && FROM_A_BROWSER.test(line.text))
        return this.logCutOff("sent HTTP or TLS to the Beanstalkd port");
      const command = line.isOverlong
        ? refused(undefined, badFormat(`A line may have ${MAX_LINE_BYTES} bytes.`))
        : parse(line.text, this.maxJobSize);
      const { name, isCounted } = command;
      if (name === "quit" && !command.error) return;
      if (name && isCounted) this.registry.commands[name] = (this.registry.commands[name] ?? 0) + 1;

      const context = this.newContext(name ?? "");
      const body = command.numbers.length === 4 ? await this.readBody(command, context) : undefined;
      if (body === null) return context.memory.release();
      this.isBusy = true;
      await this.run(command, body, context);
      if (count % MAX_UNANSWERED === 0) await Promise.all([this.answered, nextLoopTurn()]);
      if (socket.writableNeedDrain) await this.drained();
    }
  }

  /** Null if the input ends first. A body that is refused is still read, and the command gets the error. */
  private async readBody(command: Command, { memory }: RequestContext): Promise<JobBody | undefined | null> {
    const size = command.numbers[3]!;
    const parts: Buffer[] = [];
    const orRefuse = (step: () => void): void => {
      try {
        if (!command.error) step();
      } catch (error) {
        command.error = error as Error;
        parts.length = 0;
        memory.release();
      }
    };
    orRefuse(() => {
      this.session.addRole("producers");
      this.session.takeId();
    });
    const keep = (part: Buffer): void => {
      memory.take(part.length * COPIES_OF_A_BODY + BUFFER_BYTES);
      parts.push(part);
    };
    if (!(await this.input.bytes(size + 2, (part) => orRefuse(() => keep(part))))) return null;
    if (command.error) return undefined;
    const bytes = parts.length === 1 ? parts[0]! : Buffer.concat(parts);
    if (bytes.toString("latin1", size) === "\r\n") return toBody(bytes.subarray(0, size));
    command.error = new BeanstalkdError("EXPECTED_CRLF", `The body does not end after its ${size} bytes.`);
    return undefined;
  }

  /** Resolves when the next command may run: if one is waiting, without the wait for the store. */
  private run(command: Command, body: JobBody | undefined, context: RequestContext): Promise<void> | void {
    let working: CommandResult | Promise<CommandResult> | undefined;
    const replying = context.respond(
      () => (working = this.work(command, body, context)),
      (error) => refusalOf(error instanceof BeanstalkdError ? error : toError(context.failureOf(error))),
    );
    const earlier = this.answered;
    const answered: Promise<void> = replying.then((reply) =>
      andThen(earlier, () => {
        if (this.answered === answered) this.answered = undefined;
        this.send(reply, context);
      }),
    );
    this.answered = answered;
    // A fault may be about to cut the connection, and then nothing behind it may run.
    if (!this.input.hasMore || context.hooks.mayInterfere) return answered;
    const unlessLarge = (result?: CommandResult): Promise<void> | undefined =>
      result && isLarge(result.reply) ? answered : undefined;
    return isPromise(working) ? working.then(unlessLarge, () => {}) : unlessLarge(working);
  }

  private work(
    command: Command,
    body: JobBody | undefined,
    context: RequestContext,
  ): CommandResult | Promise<CommandResult> {
    if (command.error) throw command.error;
    const { session, registry, maxJobSize } = this;
    const name = command.name as OperationName;
    const { argument, numbers } = command;
    const call: CommandCall = { context, session, registry, argument, numbers, body, maxJobSize };
    describe(context.target, name, call);
    context.isAuthorized = true;
    // All that a restart keeps of a reserve is its count, and no other reply shows that.
    context.waitsForLazyChanges = name === "stats-job";
    return context.perform(() => OPERATIONS[name](call));
  }

  private send(reply: Reply | undefined, { memory }: RequestContext): void {
    const { socket } = this;
    if (reply === undefined || !socket.writable) return memory.release();
    if (isLarge(reply) || socket.writableLength > 0) return void socket.write(reply, () => memory.release());
    // At most one small reply goes uncounted, and a callback would cost every reply a tick.
    socket.write(reply);
    memory.release();
  }

  private async drained(): Promise<void> {
    const over = new AbortController();
    await Promise.any(["drain", "close"].map((event) => once(this.socket, event, over))).catch(() => {});
    over.abort();
  }

  private newContext(operation: string): RequestContext {
    const context = new RequestContext(this.sandbox, this.connection, "beanstalkd");
    context.worker = this.worker;
    context.target.account = ACCOUNT;
    context.target.operation = operation;
    return context;
  }

  private logCutOff(reason: string): void {
    this.sandbox.engine.log?.("refusal", `${this.connection.client} ${reason}, and was cut off.`);
  }
}

function isLarge(reply: Reply): boolean {
  return reply.length > MAX_SMALL_REPLY_BYTES;
}

function toError({ kind, message }: Failure): BeanstalkdError {
  if (kind === "injected" && message in BEANSTALKD_ERRORS)
    return new BeanstalkdError(message as ErrorCode, "");
  return new BeanstalkdError(kind === "busy" ? "OUT_OF_MEMORY" : "INTERNAL_ERROR", message);
}

function refusalOf({ code, status, reason }: BeanstalkdError): CommandResult {
  return { reply: `${code}\r\n`, status, outcome: code, reason };
}
