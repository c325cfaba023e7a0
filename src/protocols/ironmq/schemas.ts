import * as s from "../../util/schema/schema";

/** A project is part of a key in the store, so it has no slash. */
export const PROJECT = {
  pattern: /^[\w.@-]{1,100}$/,
  title: "1 to 100 letters, digits and the marks _ . @ -",
};

const credentials = s.object({
  projectId: s.refined(s.string, { pattern: PROJECT.pattern.source, title: PROJECT.title }),
  token: s.refined(s.string, { pattern: "^[!-~]+$", title: "visible ASCII, without spaces" }),
});
export type IronMqCredentials = s.Infer<typeof credentials>;

export const options = s.partial({
  /** The default, 0, takes a free port. */
  port: s.port,
  /** Requests must then have this pair. By default any project and token are accepted. */
  credentials,
  /** The hosts that subscribers may be on, besides loopback. */
  pushAllow: s.listOf(
    s.refined(s.string, {
      pattern: "^([\\w-]+(\\.[\\w-]+)*|[\\da-fA-F]*:[\\da-fA-F]*:[\\da-fA-F:.]*)$",
      title: "a host name or an address, with no scheme or port",
    }),
  ),
});
export type IronMqOptions = s.Infer<typeof options>;

export const info = s.object(
  { port: s.port, projectId: s.string },
  {
    /** Only when the server takes any token, or to whoever made the server or the sandbox. */
    token: s.string,
  },
);
export type IronMqInfo = s.Infer<typeof info>;

export const queueFields = {
  /** IronMQ only, as the "queue" of a PUT. */
  settings: s.mapOf(s.anything),
};

export const messageFields = {
  /** IronMQ only. */
  pushHeaders: s.mapOf(s.string),
};
