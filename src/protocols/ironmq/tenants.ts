import type { Sandbox, WorkerIdentity } from "../../sandbox/sandbox";
import { randomBytes } from "../../util/random";
import { secretsMatch } from "../../util/secrets";
import { IronError } from "./errors";
import { type IronMqCredentials, PROJECT } from "./schemas";

/** A sandbox, with the token that leads to it. */
export interface Tenant {
  sandbox: Sandbox;
  token: string;
  worker?: WorkerIdentity;
}

/** The Ruby client wants 24 characters. */
const DEFAULT_PROJECT = "0".repeat(24);
/** Marks a token as a sandbox's, so that the client of one that has gone is not taken for a client of the server. */
const SANDBOX_PREFIX = "queuestone-sandbox-";

export class Tenants {
  readonly firstProject: string;
  private main: Tenant | undefined;
  private readonly sandboxes = new Map<string, Tenant>();

  /** Without `given` credentials, any project and token are accepted. */
  constructor(private readonly given: IronMqCredentials | undefined) {
    this.firstProject = given?.projectId ?? DEFAULT_PROJECT;
  }

  add(sandbox: Sandbox, worker?: WorkerIdentity): Tenant {
    if (!sandbox.id && !worker) return (this.main = { sandbox, token: this.given?.token ?? "queuestone" });
    const tenant = { sandbox, worker, token: SANDBOX_PREFIX + randomBytes(16).toString("hex") };
    this.sandboxes.set(tenant.token, tenant);
    return tenant;
  }

  remove({ token }: Tenant): void {
    this.sandboxes.delete(token);
  }

  accepts(project: string): boolean {
    return this.given ? project === this.given.projectId : PROJECT.pattern.test(project);
  }

  authenticate(project: string, token: string | undefined): Tenant {
    const tenant = token ? (this.sandboxes.get(token) ?? this.mainFor(token)) : undefined;
    if (tenant && this.accepts(project)) return tenant;
    throw tenant && !this.given
      ? new IronError("BadRequest", `A project's id must be ${PROJECT.title}`)
      : new IronError("Unauthorized");
  }

  private mainFor(token: string): Tenant | undefined {
    const fits = this.given ? secretsMatch(token, this.given.token) : !token.startsWith(SANDBOX_PREFIX);
    return fits ? this.main : undefined;
  }
}
