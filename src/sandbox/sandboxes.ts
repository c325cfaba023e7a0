import { ControlError } from "../util/control-error";
import { randomBytes } from "../util/random";
import { realNow } from "../util/real-time";
import { HOUR } from "../util/units";
import type { Sandbox } from "./sandbox";

const MAX_SANDBOXES = 256;
const FORGOTTEN_AFTER_MS = HOUR;

/** The default sandbox, `main`, and those that clients have made. */
export class Sandboxes {
  readonly byId = new Map<string, Sandbox>();
  onCreated: ((sandbox: Sandbox) => void) | undefined;

  /** `attach` brings every protocol to a sandbox. */
  constructor(
    readonly main: Sandbox,
    private readonly attach: (sandbox: Sandbox) => void,
    private readonly open: (id: string) => Promise<Sandbox>,
  ) {}

  /** The default one if there is no id. */
  find(sandboxId: string | undefined): Sandbox {
    const sandbox = sandboxId === undefined ? this.main : this.byId.get(sandboxId);
    if (!sandbox)
      throw new ControlError("NotFound", `There is no sandbox ${sandboxId}. A restart removes them.`, {
        reason: "no-such-sandbox",
      });
    sandbox.lastUsedAt = realNow();
    return sandbox;
  }

  async createSandbox(name: string): Promise<Sandbox> {
    for (const [id, { lastUsedAt }] of this.byId) {
      if (realNow() - lastUsedAt > FORGOTTEN_AFTER_MS) await this.deleteSandbox(id);
    }
    const id = `sandbox${randomBytes(8).toString("hex")}`;
    const sandbox = await this.open(id);
    sandbox.setName(name);
    this.byId.set(id, sandbox);
    try {
      if (this.byId.size > MAX_SANDBOXES)
        throw new ControlError(
          "Conflict",
          `There are ${MAX_SANDBOXES} sandboxes. Stop each when its test is done.`,
          { reason: "too-many-sandboxes" },
        );
      this.attach(sandbox);
      await sandbox.listen();
      this.onCreated?.(sandbox);
      return sandbox;
    } catch (error) {
      await this.deleteSandbox(id);
      throw error;
    }
  }

  async deleteSandbox(id: string): Promise<void> {
    const sandbox = this.byId.get(id);
    this.byId.delete(id);
    await sandbox?.stopServing();
    await sandbox?.close();
  }

  /** The engines stay open until `otherPorts` have closed too. */
  async close(otherPorts: Promise<void> | undefined): Promise<void> {
    await Promise.all([
      otherPorts,
      ...[this.main, ...this.byId.values()].map((sandbox) => sandbox.stopServing()),
    ]);
    await Promise.all([...this.byId.keys()].map((id) => this.deleteSandbox(id)));
    await this.main.close();
  }
}
