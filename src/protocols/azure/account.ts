import type { Sandbox } from "../../sandbox/sandbox";
import { isPrivate, keysOf } from "./accounts";
import { type AzureQueues, namespaceOf } from "./model";
import type { AccountOptions } from "./schemas";

/** An account that is being served. */
export class Account {
  readonly name: string;
  readonly keys: Buffer[];
  /** Whether it has a key other than the public one. */
  readonly isPrivate: boolean;
  private readonly namespace: string;

  constructor(
    options: AccountOptions,
    readonly sandbox: Sandbox,
  ) {
    this.name = options.name;
    this.keys = keysOf(options).map((key) => Buffer.from(key, "base64"));
    this.isPrivate = isPrivate(options);
    this.namespace = namespaceOf(options.name);
  }

  get queues(): AzureQueues {
    return this.sandbox.engine.namespace(this.namespace);
  }
}
