// The worker's part of one invocation: the hooks and the handler, through the app's own library.
import { UsageError } from "../util/errors";
import { randomBytes, randomUUID } from "../util/random";
import { nextLoopTurn } from "../util/real-time";
import type { CoreLog, InvocationResponse, RegisteredFunction, Registrations, TypedData } from "./core";
import type { TriggerMetadata } from "./trigger-data";

/** Something that the runner cannot do. It is not the function's failure, so it must not lead to a retry. */
export class UnsupportedError extends UsageError {}

export async function invokeHandler(
  registrations: Registrations,
  { metadata, handler, model }: RegisteredFunction,
  request: { inputData: { name: string; data: TypedData | undefined }[]; triggerMetadata: TriggerMetadata },
  log: (context: unknown, ...entry: Parameters<CoreLog>) => void,
): Promise<InvocationResponse> {
  const traceParent = `00-${randomBytes(16).toString("hex")}-${randomBytes(8).toString("hex")}-00`;
  const shared = { hookData: {}, invocationContext: undefined as unknown };
  const core = {
    invocationId: randomUUID(),
    metadata,
    request: { ...request, traceContext: { traceParent, traceState: "", attributes: {} } },
    log: ((...entry) => log(shared.invocationContext, ...entry)) satisfies CoreLog,
    state: undefined as string | undefined,
  };
  const invocation = model.getInvocationModel(core);
  const { context, inputs } = await unlessStreaming(invocation.getArguments(), request.inputData[0]?.data);
  shared.invocationContext = context;

  const before = { ...shared, inputs, functionCallback: handler };
  core.state = "preInvocationHooks";
  await registrations.runHooks("preInvocation", before);
  core.state = undefined;

  const after = { ...shared, inputs: before.inputs, result: null as unknown, error: null as unknown };
  try {
    after.result = await invocation.invokeFunction(context, before.inputs, before.functionCallback);
  } catch (error) {
    after.error = error;
  }
  core.state = "postInvocationHooks";
  await registrations.runHooks("postInvocation", after);
  core.state = undefined;

  // eslint-disable-next-line @typescript-eslint/only-throw-error -- it is whatever the app threw
  if (after.error !== null && after.error !== undefined) throw after.error;
  return invocation.getResponse(context, after.result);
}

/** The loader turns streams off, but cannot reach a library that is bundled into the app. That would wait for ever. */
function unlessStreaming<Result>(parsing: Promise<Result>, input: TypedData | undefined): Promise<Result> {
  if (!input?.http) return parsing;
  const refuse = (): never => {
    throw new UnsupportedError(
      "enableHttpStream is unsupported in an app that is bundled with @azure/functions.",
    );
  };
  return Promise.race([parsing, nextLoopTurn().then(refuse)]);
}
