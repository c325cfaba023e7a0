import { MAIN, type MainProtocol, type OtherProtocol, otherProtocols } from "./protocols/parts";
import type { Seed } from "./kit/seeds/schemas";
import { findMismatch } from "./util/schema/mismatch";
import * as s from "./util/schema/schema";
import { UsageError } from "./util/errors";
import type { LogSink } from "./util/log";

const matching = (pattern: RegExp, title: string): s.Schema<string> => ({
  type: "string",
  pattern: pattern.source,
  title,
});

const commonFields = {
  /** The default is 127.0.0.1. */
  host: s.filled,
  /** The default, 0, takes a free port. */
  port: s.port,
  /** Host names to serve besides addresses, single labels and the names that no web site can have. */
  allowHosts: s.listOf(
    matching(/^(\*\.)?[\w-]+(\.[\w-]+)*$/, "a host name such as queues.example.test, with no scheme or port"),
  ),
  /** The folder to keep data in. Without one, data is kept in memory. */
  location: s.filled,
  /** On by default. Without it a write does not wait for the disk, and a power cut may lose the last few. */
  fsync: s.boolean,
  /** Adds the real services' inconveniences, such as blocked names and throttling. */
  strict: s.boolean,
  /** Serves HTTPS with a self-signed certificate, which `clientOptions` trusts. */
  https: s.boolean,
  /** Serves HTTPS with this file: a PEM certificate together with `key`, or a PFX file. */
  cert: s.filled,
  key: s.filled,
  /** The password of the PFX file or of the key. */
  password: s.string,
  /** A seed, or a JSON or YAML file of one. Queues that exist already are left as they are. */
  seed: s.either(s.filled, s.standingFor<Seed>({ type: "object" }), "a seed, or the name of its file"),
  /** What the control API asks for. One is made up if any other credential is private. */
  token: matching(/^[!-~]+$/, "visible ASCII, without spaces"),
  /** Gets a line for each request and warning. By default nothing is logged. */
  log: s.standingFor<LogSink>({ type: "null", title: "a function" }),
};

export type EmulatorOptions = Partial<s.Values<typeof commonFields>> &
  s.Infer<MainProtocol["options"]> & {
    /** Also serves that protocol, on a port of its own. */
    [Other in OtherProtocol as Other["name"]]?: boolean | s.Infer<Other["options"]>;
  };

/** For callers without TypeScript, whose misspelt `location` would otherwise keep their data in memory. */
export function checkOptions(options: EmulatorOptions): void {
  const others = otherProtocols().map(
    ({ name, options: own }) => [name, s.either(s.boolean, own, "true, false or an object")] as const,
  );
  const schema = s.partial({
    ...commonFields,
    ...(MAIN.options.properties as s.Fields),
    ...Object.fromEntries(others),
  });
  // JSON has no functions, and a seed's content is checked when it is applied.
  const asJson = (name: string, value: unknown): unknown =>
    typeof value === "function"
      ? null
      : name === "seed" && value?.constructor?.name === "Object"
        ? {}
        : value;
  const mismatch = findMismatch(JSON.parse(JSON.stringify(options, asJson)), schema);
  if (mismatch?.fields)
    throw new UsageError(
      `There is no option "${mismatch.path}". The options are ${mismatch.fields.join(", ")}.`,
    );
  if (mismatch)
    throw new UsageError(`The option "${mismatch.path}" ${mismatch.requirement ?? mismatch.problem}`);
  if (options.key !== undefined && options.cert === undefined) throw new UsageError("--key needs --cert.");
}
