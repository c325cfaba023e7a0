// An app's settings, as its host reads them and as its code sees them in process.env.
import type { ClientSettings } from "../client/handle";
import { UsageError } from "../util/errors";
import { accountNameIn, Connections } from "./connections";
import type { Project } from "./project";
import type { StorageAccount } from "./storage-account";
import type { FunctionsOptions } from "./types";

const DEFAULT_CONNECTION = "AzureWebJobsStorage";
const IDENTITY_PARTS = ["accountName", "queueServiceUri", "serviceUri"];

/** .NET's configuration ignores case, and takes two underscores for a colon. */
const keyOf = (name: string): string => name.replaceAll("__", ":").toLowerCase();

export class Settings {
  /** What its code finds in process.env, besides the process's own variables. */
  readonly variables: Map<string, string>;
  readonly connections: Connections;
  /** As they were given. */
  private readonly byKey: Map<string, string>;

  constructor(
    { folder, localSettings }: Project,
    given: FunctionsOptions["settings"] = {},
    environment: NodeJS.ProcessEnv,
    emulator: ClientSettings,
  ) {
    const defaults = {
      [DEFAULT_CONNECTION]: "",
      AzureWebJobsScriptRoot: folder,
      AZURE_FUNCTIONS_ENVIRONMENT: "Development",
    };
    const fromTest = Object.entries(given).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)] as const],
    );
    const fromFile = Object.entries({ ...defaults, ...localSettings });
    const fromProcess = Object.entries(environment).filter(([, value]) => value) as [string, string][];
    // As under the func command, a variable that is set already wins over the file.
    const all = [...fromFile, ...fromProcess, ...fromTest];
    const own = [...fromFile.filter(([name]) => !environment[name]), ...fromTest];
    this.byKey = new Map(all.map(([name, value]) => [keyOf(name), value]));
    // The app may add to the environment, as dotenv does.
    this.connections = new Connections(emulator, () => [
      ...all.map(([, value]) => value),
      ...Object.values(environment),
    ]);
    this.variables = new Map(own.map(([name, value]) => [name, this.connections.redirect(name, value)]));
  }

  get(name: string): string | undefined {
    return this.byKey.get(keyOf(name));
  }

  /** Replaces each %NAME%. The errors are the host's. */
  fill(text: string): string {
    return text.replace(/%([^%]*)(%?)/g, (_, name: string, closing: string, position: number) => {
      if (!closing) throw new UsageError(`The '%' at position ${position} does not have a closing '%'.`);
      const value = this.get(name);
      if (value !== undefined) return this.connections.redirect(name, value);
      throw new UsageError(
        `'%${name}%' does not resolve to a value. Give it in local.settings.json or in "settings".`,
      );
    });
  }

  isDisabled(functionName: string): boolean {
    return [".", "_"].some((dot) =>
      /^(1|true)$/i.test(this.get(["AzureWebJobs", functionName, "Disabled"].join(dot)) ?? ""),
    );
  }

  /** For a binding's `connection`: the name of the account that it would reach, and the one that it reaches here. */
  accountOf(connection = ""): { original: string; account: StorageAccount } {
    const name = this.fill(connection).trim() || "Storage";
    const value = [`AzureWebJobs${name}`, name]
      .flatMap((one) => [`ConnectionStrings:${one}`, one, ...IDENTITY_PARTS.map((part) => `${one}:${part}`)])
      .map((one) => this.get(one))
      .find(Boolean);
    if (
      value === undefined &&
      ![name, `AzureWebJobs${name}`].map(keyOf).includes(keyOf(DEFAULT_CONNECTION))
    ) {
      // It may be a connection string, given by mistake in place of a setting's name.
      const shown = name.includes("=") ? "..." : name;
      throw new UsageError(
        `Storage account connection string 'AzureWebJobs${shown}' does not exist. Make sure that it is a defined App Setting. ` +
          `"connection" names a setting, such as ${shown}=UseDevelopmentStorage=true.`,
      );
    }
    const original = accountNameIn(value ?? "");
    return { original, account: this.connections.account(original) };
  }
}
