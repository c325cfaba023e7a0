import type { Sandbox, WorkerIdentity } from "../../sandbox/sandbox";
import { randomBytes, randomInt } from "../../util/random";
import type { SqsCredentials } from "./schemas";

export interface SqsAccount {
  id: string;
  sandbox: Sandbox;
  credentials: SqsCredentials;
  worker?: WorkerIdentity;
}

const MAIN_ACCOUNT_ID = "000000000000";
/** Marks a key as a sandbox's, so that the client of one that has gone is not taken for a client of the server. */
const SANDBOX_KEY_PREFIX = "QUEUESTONESANDBOX";

/** One for each sandbox, found by its access key id. */
export class SqsAccounts {
  private readonly byKey = new Map<string, SqsAccount>();

  /** Without `given` credentials, signatures are not verified and any key is the main account's. */
  constructor(private readonly given: SqsCredentials | undefined) {}

  get areVerified(): boolean {
    return this.given !== undefined;
  }

  add(sandbox: Sandbox): SqsAccount {
    const id = sandbox.id ? String(randomInt(1e11, 1e12)) : MAIN_ACCOUNT_ID;
    const secretAccessKey = this.given ? randomBytes(30).toString("base64") : "queuestone";
    const own = { accessKeyId: (sandbox.id ? SANDBOX_KEY_PREFIX : "") + id, secretAccessKey };
    const account = { id, sandbox, credentials: sandbox.id ? own : (this.given ?? own) };
    this.byKey.set(account.credentials.accessKeyId, account);
    return account;
  }

  /** The same account under a key of the worker's own. */
  addWorker(account: SqsAccount, worker: WorkerIdentity): SqsAccount {
    const accessKeyId = SANDBOX_KEY_PREFIX + randomBytes(12).toString("hex").toUpperCase();
    const own = {
      ...account,
      worker,
      credentials: { accessKeyId, secretAccessKey: randomBytes(30).toString("base64") },
    };
    this.byKey.set(accessKeyId, own);
    return own;
  }

  remove({ credentials }: SqsAccount): void {
    this.byKey.delete(credentials.accessKeyId);
  }

  find(accessKeyId: string): SqsAccount | undefined {
    const mustBeKnown = this.areVerified || accessKeyId.startsWith(SANDBOX_KEY_PREFIX);
    return this.byKey.get(mustBeKnown ? accessKeyId : MAIN_ACCOUNT_ID);
  }
}
