import type { Watcher } from "../kit/queues/schemas";
import type { InputOf, OutputOf } from "../api/operations";
import type { OperationName } from "../api/routes";
import type { ExportRecord } from "../kit/seeds/export-records";
import type { ServerEvent, WatchOptions } from "../kit/queues/schemas";
import type { WorkerProbe } from "../kit/workers/probe";

/** A way to one sandbox's control operations: a function call, or HTTP. */
export interface Transport {
  call<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>>;
  export(): AsyncIterable<ExportRecord>;
  watch(options: WatchOptions, listener: (event: ServerEvent) => void): Promise<Watcher>;
  /** Only within one process: lets the scheduler see what the workers are doing. */
  useProbe?(probe: WorkerProbe): Promise<void>;
  inSandbox(id: string): Transport;
}
