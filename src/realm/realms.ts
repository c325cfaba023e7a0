import type { Engine } from "../engine/engine";
import { ControlError } from "../shapes/errors";
import { randomBytes } from "../support/random";
import { realNow } from "../support/real-time";
import { HOUR } from "../support/units";
import { Realm } from "./realm";

const MAX_SANDBOXES = 256;
const FORGOTTEN_AFTER_MS = HOUR;

/** The server's own realm and its sandboxes. */
export class Realms {
  readonly sandboxes = new Map<string, Realm>();

  /** `attach` brings every protocol to a realm. */
  constructor(
    readonly main: Realm,
    private readonly attach: (realm: Realm) => void,
    private readonly openSandboxEngine: () => Promise<Engine>,
  ) {}

  /** The main realm if there is no id. */
  find(sandboxId: string | undefined): Realm {
    const realm = sandboxId === undefined ? this.main : this.sandboxes.get(sandboxId);
    if (!realm)
      throw new ControlError("NotFound", `There is no sandbox ${sandboxId}. A restart removes them.`);
    realm.journal.lastUsedAt = realNow();
    return realm;
  }

  async createSandbox(): Promise<Realm> {
    for (const [id, { journal }] of this.sandboxes) {
      if (realNow() - journal.lastUsedAt > FORGOTTEN_AFTER_MS) await this.deleteSandbox(id);
    }
    const id = `sandbox${randomBytes(8).toString("hex")}`;
    const realm = new Realm(await this.openSandboxEngine(), id);
    realm.observer = this.main.observer;
    realm.observer?.follow(realm);
    this.sandboxes.set(id, realm);
    try {
      if (this.sandboxes.size > MAX_SANDBOXES)
        throw new ControlError(
          "Conflict",
          `There are ${MAX_SANDBOXES} sandboxes. Stop each when its test is done.`,
        );
      this.attach(realm);
      await realm.listen();
      return realm;
    } catch (error) {
      await this.deleteSandbox(id);
      throw error;
    }
  }

  async deleteSandbox(id: string): Promise<void> {
    const realm = this.sandboxes.get(id);
    this.sandboxes.delete(id);
    await realm?.stopServing();
    await realm?.close();
  }

  /** The engines stay open until `otherPorts` have closed too. */
  async close(otherPorts: Promise<void> | undefined): Promise<void> {
    await Promise.all([
      otherPorts,
      ...[this.main, ...this.sandboxes.values()].map((realm) => realm.stopServing()),
    ]);
    await Promise.all([...this.sandboxes.keys()].map((id) => this.deleteSandbox(id)));
    await this.main.close();
  }
}
