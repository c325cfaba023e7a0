// @azure/functions-core, which is no package: the real worker supplies it, and so do we. The app's own
// @azure/functions registers functions and hooks through it.
import { nodeGlobal } from "../util/node";
import type { LogLevel } from "./types";

export const CORE_NAME = "@azure/functions-core";
export const LIBRARY_NAME = "@azure/functions";
const HOOK_NAMES = ["appStart", "appTerminate", "preInvocation", "postInvocation", "log"] as const;

export type HookName = (typeof HOOK_NAMES)[number];
export type Hook = (context: object) => unknown;
export type Handler = (...args: unknown[]) => unknown;
export type CoreLog = (level: LogLevel, category: string, text: string) => void;

/** A value on its way between the host and the worker. One field is set. */
export interface TypedData {
  string?: string;
  json?: string;
  bytes?: Uint8Array;
  int?: number;
  double?: number;
  http?: Record<string, unknown>;
}

export interface Binding extends Record<string, unknown> {
  type: string;
  direction: "in" | "out";
}

export interface FunctionMetadata {
  name: string;
  bindings: Record<string, Binding>;
}

export interface InvocationResponse {
  returnValue?: TypedData | null;
  outputData?: { name: string; data: TypedData }[];
}

export interface ProgrammingModel {
  getInvocationModel(context: object): {
    getArguments(): Promise<{ context: unknown; inputs: unknown[] }>;
    invokeFunction(context: unknown, inputs: unknown[], handler: Handler): Promise<unknown>;
    getResponse(context: unknown, result: unknown): Promise<InvocationResponse>;
  };
}

export interface RegisteredFunction {
  metadata: FunctionMetadata;
  handler: Handler;
  model: ProgrammingModel;
}

/** What one start of an app has registered. */
export class Registrations {
  /** By lower-case name. */
  readonly functions = new Map<string, RegisteredFunction>();
  hasStarted = false;
  private readonly hooks = new Set<{ name: HookName; callback: Hook }>();

  constructor(readonly log: CoreLog) {}

  addFunction(registered: RegisteredFunction): () => void {
    const { name } = registered.metadata;
    if (this.hasStarted) throw new Error("A function can only be registered during app startup.");
    if (this.functions.has(name.toLowerCase()))
      throw new Error(`A function with id "${name}" has already been registered.`);
    this.functions.set(name.toLowerCase(), registered);
    return () => this.functions.delete(name.toLowerCase());
  }

  addHook(name: HookName, callback: Hook): () => void {
    if (!HOOK_NAMES.includes(name)) throw new RangeError(`Unrecognized hook "${name}"`);
    const hook = { name, callback };
    this.hooks.add(hook);
    return () => this.hooks.delete(hook);
  }

  hooksNamed(name: HookName): Hook[] {
    return [...this.hooks].filter((hook) => hook.name === name).map(({ callback }) => callback);
  }

  async runHooks(name: HookName, context: object): Promise<void> {
    for (const hook of this.hooksNamed(name)) await hook(context);
  }
}

/** Jest loads this module for each test file, while Node's own modules keep the core that they were first given. */
interface ProcessState {
  /** Those of the app whose code is running. */
  registrations(): Registrations | undefined;
  hasWrappedRequire?: boolean;
  hasImportHooks?: boolean;
  loads: number;
  /** For the ES modules that stand in for an app's files. */
  replacements: Map<string, object>;
}

export const STATE_KEY = "queuestone.functions";
export const processState = ((nodeGlobal as unknown as Record<symbol, ProcessState>)[
  Symbol.for(STATE_KEY)
] ??= {
  registrations: () => undefined,
  loads: 0,
  replacements: new Map(),
});

class Disposable {
  constructor(private readonly undo?: () => unknown) {}

  dispose(): void {
    this.undo?.();
  }
}

/**
 * One for each copy of the library, which keeps it for good and announces its model only once. What is registered
 * outside an app, as when a test imports a handler's file, is passed over.
 */
export function createCore(): object {
  let model: ProgrammingModel;
  return {
    version: "3.9.1",
    hostVersion: "4.1037.0",
    Disposable,
    getProgrammingModel: () => model,
    setProgrammingModel: (given: ProgrammingModel) => void (model = given),
    registerFunction: (metadata: FunctionMetadata, handler: Handler) =>
      new Disposable(processState.registrations()?.addFunction({ metadata, handler, model })),
    registerHook: (name: HookName, callback: Hook) =>
      new Disposable(processState.registrations()?.addHook(name, callback)),
    log: ((...entry) => processState.registrations()?.log(...entry)) satisfies CoreLog,
  };
}
