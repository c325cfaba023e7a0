// What a user of queuestone/functions sees.

export interface FunctionsOptions {
  /** They win over local.settings.json and the environment. */
  settings?: Record<string, string | number | boolean>;
  /** In place of `main` in package.json, as for a test runner that loads the TypeScript itself. */
  main?: string;
  /** By the path of one of the app's files, from its folder: what the app gets when it imports that file. */
  modules?: Record<string, object>;
  /** By a type of binding, such as "blob" or "cosmosDB": what stands in for its inputs and outputs. */
  bindings?: Record<string, BindingStub>;
  onLog?: (entry: LogEntry) => void;
}

/** For an input, what it returns goes to the function. */
export type BindingStub = (use: BindingUse) => unknown;

export interface BindingUse {
  direction: "in" | "out";
  /** As the app gave them, with `%SETTING%` and `{property}` filled in. */
  options: Record<string, unknown>;
  /** For an output. */
  value?: unknown;
}

export type LogLevel = "trace" | "debug" | "information" | "warning" | "error" | "critical" | "none";

export interface LogEntry {
  level: LogLevel;
  text: string;
  /** The name of the function that it is about, if any. */
  function?: string;
}

export interface FunctionInfo {
  name: string;
  /** Such as "queueTrigger". */
  trigger: string;
  /** "listening": its queue is read. "invokable": `invoke` calls it. The other two never run. */
  state: "listening" | "invokable" | "disabled" | "unsupported";
  queue?: string;
}

export interface HttpInput {
  /** The default is POST with a body and GET without, or else the function's first. */
  method?: string;
  /** The default is the function's route on http://localhost:7071. */
  url?: string;
  headers?: Record<string, string> | Iterable<[string, string]>;
  query?: Record<string, string> | Iterable<[string, string]>;
  /** The values of the route's parameters. */
  params?: Record<string, string>;
  /** Text, bytes, a form or anything else that fetch takes. Any other value is sent as JSON. */
  body?: unknown;
}

export interface TimerInput {
  isPastDue?: boolean;
  scheduleStatus?: { last: string; next: string; lastUpdated: string };
}

export interface InvokeResult {
  /** 204 for a timer, and for an HTTP function that returns nothing. */
  status: number;
  headers: Record<string, string>;
  cookies: { name: string; value: string }[];
  body: string;
  bytes: Buffer;
  /** The body, parsed, if its content type is JSON. */
  jsonBody?: unknown;
  /** What an HTTP function threw, or that the app ended first. The status is then 500. */
  error?: unknown;
}

export interface FunctionsApp {
  readonly functions: FunctionInfo[];
  /** The last 1,000 lines of the app and of its host. */
  readonly logs: LogEntry[];
  /** Calls an HTTP or timer function once, and sends its outputs. It rejects with what a timer function throws. */
  invoke(name: string, input?: HttpInput | TimerInput): Promise<InvokeResult>;
  /** Lets running invocations finish, and runs the `appTerminate` hooks. */
  stop(): Promise<void>;
  /** @internal Settles once it is not started again. */
  readonly finished: Promise<unknown>;
}
