// Azurite's flags, commands and data file, for people who switch from it.
import type { Flag, ReplacedEmulator } from "../protocol";

const RECIPE = 'See "Compose" in docs/from-azurite.md.';
const QUEUES_ONLY =
  "Queuestone serves queues only. Keep Azurite beside it for blobs and tables, and name those with " +
  `--blob-endpoint and --table-endpoint. ${RECIPE}`;

const OTHER_SERVICES_FLAGS: Flag[] = ["blob", "table"].flatMap((service) =>
  ["Host", "Port", "KeepAliveTimeout"].map((setting) => ({
    spelling: `--${service}${setting} [value]`,
    refusal: `--${service}${setting} is for Azurite's ${service} service. ${QUEUES_ONLY}`,
  })),
);

/** Azurite's spellings. Those that stand for nothing switch off things that we do not have. */
export const AZURITE_FLAGS: Flag[] = [
  { spelling: "--queueHost <address>", aliasOf: "host" },
  { spelling: "--queuePort <number>", aliasOf: "port" },
  { spelling: "--inMemoryPersistence", aliasOf: "inMemory" },
  { spelling: "--disableProductStyleUrl", aliasOf: "pathStyleOnly" },
  { spelling: "--skipApiVersionCheck" },
  { spelling: "--disableTelemetry" },
  { spelling: "-L, --loose" },
  { spelling: "--extentMemoryLimit <megabytes>" },
  { spelling: "--queueKeepAliveTimeout <seconds>" },
  ...OTHER_SERVICES_FLAGS,
];

export const azurite: ReplacedEmulator = {
  help: "AZURITE_ACCOUNTS and the options of azurite-queue, such as --queueHost, work too.",
  commands: {
    "azurite-queue": `Leave out "azurite-queue", and keep the options that follow it. ${RECIPE}`,
    azurite: `Leave out "azurite" and its blob and table options. ${QUEUES_ONLY}`,
    "azurite-blob": QUEUES_ONLY,
    "azurite-table": QUEUES_ONLY,
  },
  dataFile: "__azurite_db_queue__.json",
  dataNotice: "holds Azurite's queues, which Queuestone neither reads nor changes. See docs/from-azurite.md.",
};
