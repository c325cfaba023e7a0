import { httpDate } from "../../../net/dates";
import { realNow } from "../../../util/real-time";
import type { XmlElement } from "../../../util/xml/read";
import { writeXml, type XmlContent } from "../../../util/xml/write";
import { checkCorsRules, splitList } from "../cors";
import { fieldsOf, itemsOf, readDocument, required, textOf } from "../document";
import { invalidParameter, invalidXml, invalidXmlValue } from "../errors";
import type { CorsRule, Logging, Metrics, ServiceProperties } from "../model";
import { MAX_INT32 } from "../query";
import type { AzureResult } from "../response";
import { supports } from "../versions";
import type { AzureCall } from "./call";

/** Logging has a version 2.0, but metrics do not. */
const METRICS_VERSION = "1.0";
const DEFAULTS: ServiceProperties = {
  logging: { version: "1.0", read: false, write: false, delete: false },
  hourMetrics: { version: METRICS_VERSION, enabled: false },
  minuteMetrics: { version: METRICS_VERSION, enabled: false },
  cors: [],
};
const MAX_RETENTION_DAYS = 365;

export function getServiceProperties({ queues, version }: AzureCall): AzureResult {
  const { logging, hourMetrics, minuteMetrics, cors } = queues.settings ?? DEFAULTS;
  const sections = supports(version, "corsAndMinuteMetrics")
    ? {
        HourMetrics: metricsXml(hourMetrics),
        MinuteMetrics: metricsXml(minuteMetrics),
        Cors: { CorsRule: cors.map(corsRuleXml) },
      }
    : { Metrics: metricsXml(hourMetrics) };
  return {
    status: 200,
    xml: writeXml("StorageServiceProperties", { Logging: loggingXml(logging), ...sections }),
  };
}

export function setServiceProperties({ queues, version, body }: AzureCall): AzureResult {
  const root = readDocument(body, "StorageServiceProperties");
  const properties = { ...(queues.settings ?? DEFAULTS) };
  if (supports(version, "corsAndMinuteMetrics")) {
    const fields = fieldsOf(root, ["Logging", "HourMetrics", "MinuteMetrics", "Cors"]);
    if (root.children.length === 0) throw invalidXml("At least one property must be given", root);
    if (fields.Logging) properties.logging = readLogging(fields.Logging);
    if (fields.HourMetrics) properties.hourMetrics = readMetrics(fields.HourMetrics);
    if (fields.MinuteMetrics) properties.minuteMetrics = readMetrics(fields.MinuteMetrics);
    if (fields.Cors) properties.cors = checkCorsRules(itemsOf(fields.Cors, "CorsRule").map(readCorsRule));
  } else {
    const field = requiredFields(root, ["Logging", "Metrics"]);
    properties.logging = readLogging(field("Logging"));
    properties.hourMetrics = readMetrics(field("Metrics"));
  }
  queues.saveSettings(properties);
  return { status: 202 };
}

export function getServiceStats({ address }: AzureCall): AzureResult {
  if (!address.isSecondary)
    throw invalidParameter("comp", "stats", "", "only the -secondary endpoint has stats.");
  const replication = { Status: "live", LastSyncTime: httpDate(realNow()) };
  return { status: 200, xml: writeXml("StorageServiceStats", { GeoReplication: replication }) };
}

function loggingXml(logging: Logging): XmlContent {
  return {
    Version: logging.version,
    Read: logging.read,
    Write: logging.write,
    Delete: logging.delete,
    RetentionPolicy: retentionXml(logging.retentionDays),
  };
}

function metricsXml(metrics: Metrics): XmlContent {
  return {
    Version: metrics.version,
    Enabled: metrics.enabled,
    IncludeAPIs: metrics.includeApis,
    RetentionPolicy: retentionXml(metrics.retentionDays),
  };
}

function retentionXml(days: number | undefined): XmlContent {
  return { Enabled: days !== undefined, Days: days };
}

function corsRuleXml(rule: CorsRule): XmlContent {
  return {
    AllowedMethods: rule.methods.join(),
    AllowedOrigins: rule.origins.join(),
    AllowedHeaders: rule.allowedHeaders.join(),
    ExposedHeaders: rule.exposedHeaders.join(),
    MaxAgeInSeconds: rule.maxAgeSeconds,
  };
}

function readLogging(element: XmlElement): Logging {
  const field = requiredFields(element, ["Version", "Read", "Write", "Delete", "RetentionPolicy"]);
  return {
    version: readVersion(field("Version")),
    read: readBoolean(field("Read")),
    write: readBoolean(field("Write")),
    delete: readBoolean(field("Delete")),
    retentionDays: readRetention(field("RetentionPolicy")),
  };
}

/** SDKs let a caller leave out all but Enabled when metrics are off. */
function readMetrics(element: XmlElement): Metrics {
  const fields = fieldsOf(element, ["Version", "Enabled", "IncludeAPIs", "RetentionPolicy"]);
  if (fields.Version && readVersion(fields.Version) !== METRICS_VERSION)
    throw invalidXml("unexpected value for Version", fields.Version);
  const enabled = readBoolean(required(fields.Enabled, "Enabled", element));
  return {
    version: METRICS_VERSION,
    enabled,
    includeApis: enabled ? readBoolean(required(fields.IncludeAPIs, "IncludeAPIs", element)) : undefined,
    retentionDays: fields.RetentionPolicy && readRetention(fields.RetentionPolicy),
  };
}

function readRetention(element: XmlElement): number | undefined {
  const field = requiredFields(element, ["Enabled", "Days"]);
  return readBoolean(field("Enabled")) ? readInteger(field("Days"), 1, MAX_RETENTION_DAYS) : undefined;
}

function readCorsRule(element: XmlElement): CorsRule {
  const names = [
    "AllowedMethods",
    "AllowedOrigins",
    "AllowedHeaders",
    "ExposedHeaders",
    "MaxAgeInSeconds",
  ] as const;
  const field = requiredFields(element, names);
  return {
    methods: splitList(textOf(field("AllowedMethods"))),
    origins: splitList(textOf(field("AllowedOrigins"))),
    allowedHeaders: splitList(textOf(field("AllowedHeaders"))),
    exposedHeaders: splitList(textOf(field("ExposedHeaders"))),
    maxAgeSeconds: readInteger(field("MaxAgeInSeconds"), 0, MAX_INT32),
  };
}

function requiredFields<Name extends string>(
  parent: XmlElement,
  names: readonly Name[],
): (name: Name) => XmlElement {
  const fields = fieldsOf(parent, names);
  return (name) => required(fields[name], name, parent);
}

function readMatching(element: XmlElement, pattern: RegExp, expectation: string): string {
  const text = textOf(element).trim();
  if (!pattern.test(text)) throw invalidXmlValue(element.name, text, `must be ${expectation}.`);
  return text;
}

function readVersion(element: XmlElement): string {
  return readMatching(element, /^\d\.\d$/, "a version such as 1.0");
}

function readBoolean(element: XmlElement): boolean {
  return readMatching(element, /^(true|false)$/i, "true or false").toLowerCase() === "true";
}

function readInteger(element: XmlElement, minimum: number, maximum: number): number {
  const value = Number(readMatching(element, /^-?\d+$/, "a whole number"));
  if (value >= minimum && value <= maximum) return value;
  throw invalidXmlValue(element.name, element.text, `must be from ${minimum} to ${maximum}.`);
}
