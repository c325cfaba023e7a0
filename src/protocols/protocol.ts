// Each folder here is one protocol. All else in the product knows them only by this interface and by the list.
import type { SecureContextOptions } from "node:tls";
import type { HostRule } from "../net/hosts";
import type { MainPortHandler } from "../net/http-server";
import type { ProtocolBinding, Sandbox } from "../sandbox/sandbox";
import type { Fields, Schema } from "../util/schema/schema";
import type { KitAdapter } from "./kit-adapter";

/** As they were typed, by their names in camel case. */
export type Flags = Record<string, string | string[] | boolean | undefined>;

export interface Flag {
  spelling: string;
  /** One without a description is not in the help, and has no environment variable. */
  description?: string;
  /** The name of the flag that it stands for. */
  aliasOf?: string;
  repeats?: boolean;
  /** For a flag of another program that cannot work here: the error, which says what to do instead. */
  refusal?: string;
}

/** An emulator that people switch from, so that the command can tell them what differs. */
export interface ReplacedEmulator {
  /** A line for the end of the help. */
  help: string;
  /** The error for each of its programs' names, when that is the first argument. */
  commands: Record<string, string>;
  /** A file that marks a folder with its data, and what to say after that folder's name. */
  dataFile: string;
  dataNotice: string;
}

/** How a client reaches the server's main port. */
export interface Endpoint {
  origin: string;
  /** The certificate to trust, in PEM. */
  ca?: string;
}

export interface QueueAddress {
  queue: string;
  /** By default the first. */
  account?: string;
}

/** What the server gives a protocol to start with. */
export interface ServerContext {
  address: string;
  tls: SecureContextOptions | undefined;
  hosts: HostRule;
  strict: boolean;
  /** Whether any credential is private, and so whether sandboxes need private ones too. */
  hasSecret: boolean;
  main: Sandbox;
}

export interface Service<Info = object> {
  /**
   * How the first protocol answers on the main port. It is internal because users do not have Express's types.
   * @internal
   */
  front?: MainPortHandler;
  /** Called for the main sandbox, and for each one made later. */
  attach(sandbox: Sandbox): ProtocolBinding<Info>;
}

/** A protocol's description. It is loaded even when the protocol is off, so it imports little. */
export interface Protocol<Options = object, Info = object> {
  /** The name of its option, its handle, its part of a seed, and the start of its flags. */
  name: string;
  title: string;
  /** As the real service is called in full. */
  fullTitle: string;
  /** Set if it is not HTTP. The request log then gives each reply the nearest status, which is not shown to people. */
  lacksStatus?: true;

  options: Schema<Options>;
  /** All but the first protocol also get --NAME-port, which turns them on. */
  flags: Flag[];
  predecessor?: ReplacedEmulator;
  readFlags(flags: Flags, env: Record<string, string | undefined>): Options;
  /** Throws if the options are wrong in a way that their schema cannot tell. */
  access(options: Options): {
    hasSecret: boolean;
    /** If anyone who reaches its port can use it: the flag that would prevent that, and why. */
    lacks?: string;
    warnings?: string[];
  };

  /** What a seed may say of its queues and messages, and which of the latter are shown when looking at one. */
  queueFields: Fields;
  messageFields: Fields;
  shownFields: Fields;
  /** Those of `messageFields` that the command and the dashboard offer. A value spelt `<json>` is an object. */
  sendFlags: Flag[];

  /** Only its type matters. See `faultNames`. */
  faultNames: { operation?: string; error?: string };

  info: Schema<Info>;
  /** `given` is its part of the options of `connect`: what the server cannot know or does not tell. */
  handle(info: Info, link: Endpoint, given?: object): object;
  /** Where its SDK knows a queue by a URL. Throws for an account that cannot exist. */
  queueUrl?(address: QueueAddress, info: Info, link: Endpoint, given?: object): string;
  connecting(info: Info, link: Endpoint): ConnectionGuide;
  /** Files in the working folder that its clients prefer to variables. Each finds a setting that leads elsewhere. */
  overridingFiles?: Record<string, (text: string) => string | undefined>;

  start(host: ServerContext, options: Options): Promise<Service<Info>>;
  loadKitAdapter(): Promise<KitAdapter>;
}

/**
 * Carries the names that a fault rule may use to the compiler, without loading the tables that they come from.
 * Looked up in a mapped type, the names are spelt out in the declarations, which then need no table either.
 */
export function faultNames<Operation extends string, Code extends string>(): {
  operation?: { [Name in Operation]: Name }[Operation];
  error?: { [Name in Code]: Name }[Code];
} {
  return {};
}

/** How to reach it, for people and for programs. */
export interface ConnectionGuide {
  readyLine: string;
  banner: string[];
  /** For `queuestone exec`. An undefined value removes a variable. */
  env: Record<string, string | undefined>;
  snippets: { label: string; text: string }[];
  /** For whoever is about to name a queue. */
  namingHint?: string;
}
