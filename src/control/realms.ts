import { randomBytes, randomInt } from "node:crypto";
import { type Account, type AccountOptions, createAccount, DEVELOPMENT_ACCOUNT } from "../azure/accounts";
import type { Engine } from "../engine/engine";
import type { SqsAccount, SqsAccounts } from "../sqs/auth";
import { realNow } from "../support/real-time";
import { HOUR } from "../support/units";
import { ControlledRealm } from "./controlled-realm";
import { ControlError } from "./errors";
import type { SqsCredentials } from "./types";

const MAX_SANDBOXES = 256;
const FORGOTTEN_AFTER_MS = HOUR;
const MAIN_SQS_ACCOUNT = "000000000000";
/** Marks a key as a sandbox's, so that the client of one that has gone is not taken for a client of the server. */
const SANDBOX_KEY_PREFIX = "QUEUESTONESANDBOX";

export interface RealmsOptions {
  engine: Engine;
  accounts: AccountOptions[];
  /** Whether the control API needs a token, and so whether sandboxes need keys of their own. */
  isProtected: boolean;
  /** If there are none, SQS takes any. */
  sqsCredentials: SqsCredentials | undefined;
  openSandboxEngine(): Promise<Engine>;
}

/** The server's own realm and its sandboxes, and the accounts by which requests find them. */
export class Realms implements SqsAccounts {
  readonly main: ControlledRealm;
  readonly azureAccounts = new Map<string, Account>();
  /** By access key id. */
  private readonly sqsAccounts = new Map<string, ControlledRealm>();
  /** A sandbox's id is the name of its Azure account. */
  readonly sandboxes = new Map<string, ControlledRealm>();

  constructor(private readonly options: RealmsOptions) {
    this.main = this.register(new ControlledRealm(options.engine, options.accounts, MAIN_SQS_ACCOUNT));
  }

  /** The main realm if there is no id. */
  find(sandboxId: string | undefined): ControlledRealm {
    const realm = sandboxId === undefined ? this.main : this.sandboxes.get(sandboxId);
    if (!realm)
      throw new ControlError("NotFound", `There is no sandbox ${sandboxId}. A restart removes them.`);
    realm.journal.lastUsedAt = realNow();
    return realm;
  }

  sqsCredentialsOf(realm: ControlledRealm): { credentials: SqsCredentials; isSecret: boolean } {
    const given = this.options.sqsCredentials;
    const isMain = realm.sqsAccountId === MAIN_SQS_ACCOUNT;
    const secretAccessKey = given ? realm.azureAccounts[0]!.key : "queuestone";
    const own = { accessKeyId: (isMain ? "" : SANDBOX_KEY_PREFIX) + realm.sqsAccountId, secretAccessKey };
    return {
      credentials: isMain ? (given ?? own) : own,
      isSecret: given !== undefined,
    };
  }

  get mainSqsAccountId(): string {
    return MAIN_SQS_ACCOUNT;
  }

  /** Undefined if the key has to be known, and is not. */
  sqsAccountFor(accessKeyId: string): SqsAccount | undefined {
    const mustBeKnown =
      this.options.sqsCredentials !== undefined || accessKeyId.startsWith(SANDBOX_KEY_PREFIX);
    const realm = this.sqsAccounts.get(accessKeyId) ?? (mustBeKnown ? undefined : this.main);
    if (!realm) return undefined;
    const { credentials, isSecret } = this.sqsCredentialsOf(realm);
    return {
      id: realm.sqsAccountId,
      realm,
      secretAccessKey: isSecret ? credentials.secretAccessKey : undefined,
    };
  }

  async createSandbox(): Promise<ControlledRealm> {
    for (const [id, { journal }] of this.sandboxes) {
      if (realNow() - journal.lastUsedAt > FORGOTTEN_AFTER_MS) await this.deleteSandbox(id);
    }
    const engine = await this.options.openSandboxEngine();
    if (this.sandboxes.size >= MAX_SANDBOXES) {
      await engine.close();
      throw new ControlError(
        "Conflict",
        `There are ${MAX_SANDBOXES} sandboxes. Stop each when its test is done.`,
      );
    }
    const name = `sandbox${randomBytes(8).toString("hex")}`;
    const key = this.options.isProtected ? randomBytes(64).toString("base64") : DEVELOPMENT_ACCOUNT.key;
    const realm = this.register(new ControlledRealm(engine, [{ name, key }], String(randomInt(1e11, 1e12))));
    this.sandboxes.set(name, realm);
    return realm;
  }

  async deleteSandbox(id: string): Promise<void> {
    const realm = this.sandboxes.get(id);
    if (!realm) return;
    this.sandboxes.delete(id);
    this.azureAccounts.delete(id);
    this.sqsAccounts.delete(SANDBOX_KEY_PREFIX + realm.sqsAccountId);
    await realm.beginClosing();
    await realm.engine.close();
  }

  beginClosing(): void {
    for (const realm of [this.main, ...this.sandboxes.values()]) void realm.beginClosing();
  }

  async close(): Promise<void> {
    await Promise.all([...this.sandboxes.keys()].map((id) => this.deleteSandbox(id)));
    await this.main.engine.close();
  }

  private register(realm: ControlledRealm): ControlledRealm {
    for (const account of realm.azureAccounts)
      this.azureAccounts.set(account.name, createAccount(account, realm));
    this.sqsAccounts.set(this.sqsCredentialsOf(realm).credentials.accessKeyId, realm);
    return realm;
  }
}
