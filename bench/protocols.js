// For the soak tests, which load all the protocols of one server at once.
const { connect } = require("..");
const { AzureClient } = require("./azure-client");
const { BeanstalkdClient } = require("./beanstalkd-client");
const { IronmqClient, PROJECT } = require("./ironmq-client");
const { startQueuestone } = require("./servers");
const { SqsClient } = require("./sqs-client");

/** In the order of their ready lines. */
const PROTOCOLS = [
  { name: "azure", Client: AzureClient },
  { name: "sqs", Client: SqsClient },
  { name: "beanstalkd", Client: BeanstalkdClient, losesLeases: true },
  { name: "ironmq", Client: IronmqClient, account: PROJECT },
];

/** Its `targets` are in the order of `PROTOCOLS`. */
async function startAll(folder) {
  const flags = PROTOCOLS.slice(1).flatMap(({ name }) => [`--${name}-port`, "0"]);
  const server = await startQueuestone({ folder, flags });
  const targets = PROTOCOLS.map((protocol, index) => ({ ...protocol, port: server.ports[index] }));
  return { ...server, targets, emulator: await connect(`http://127.0.0.1:${server.ports[0]}`) };
}

module.exports = { PROTOCOLS, startAll };
