import type { InputOf, OutputOf } from "../operations/table";
import type { OperationName } from "../routes";
import type { ExportRecord } from "../seeds/export-records";
import type { ServerEvent, WatchOptions } from "../shapes";

export interface Watcher {
  stop(): void;
  /** Resolves when it has been stopped, or the server has gone. */
  ended: Promise<void>;
}

/** A way to one realm's control operations: a function call, or HTTP. */
export interface Transport {
  call<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>>;
  export(): AsyncIterable<ExportRecord>;
  watch(options: WatchOptions, listener: (event: ServerEvent) => void): Promise<Watcher>;
  inSandbox(id: string): Transport;
}
