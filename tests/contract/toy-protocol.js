// A protocol that the product has never heard of: one line of JSON each way over TCP, with a port for each sandbox.
// `load` takes a path under src, and gives that module of the source or of the build.
const net = require("node:net");
const readline = require("node:readline");

module.exports = function addToyProtocol(load) {
  const s = load("util/schema/schema");
  const queuesOf = (engine) => engine.namespace("toy/toys");
  const refusal = (code) => Object.assign(new Error(code), { code });
  const ERRORS = { NoSuchQueue: [404], Stale: [409], Busy: [503] };

  const OPERATIONS = {
    Put: (queue, { text }) => ({ id: queue.send({ text }).id }),
    async Take(queue, { leaseMs, waitMs = 0 }, context) {
      const attempt = () => queue.receive(1, leaseMs, context)[0];
      const delivery = await load("sandbox/long-poll").longPoll(context, [queue], waitMs, attempt);
      return delivery && { id: delivery.message.id, token: delivery.message.token, text: delivery.body.text };
    },
    Done(queue, { id, token }) {
      if (queue.find(id)?.token !== token) throw refusal("Stale");
      queue.acknowledge(queue.find(id));
    },
  };

  async function serve(sandbox, socket) {
    const connection = new (load("net/socket-connection").SocketConnection)(socket.on("error", () => {}));
    for await (const line of readline.createInterface({ input: socket }).on("error", () => {})) {
      const { operation, queue: name, ...fields } = JSON.parse(line);
      const context = new (load("sandbox/request-context").RequestContext)(sandbox, connection, "toy");
      Object.assign(context.target, { account: "toys", operation, queue: name });
      context.isAuthorized = true;
      const work = async () => {
        const queue = queuesOf(sandbox.engine).get(name);
        if (!queue) throw refusal("NoSuchQueue");
        const result = await OPERATIONS[operation](queue, fields, context);
        const messages = operation === "Take" ? Number(result !== undefined) : undefined;
        return { reply: { result }, status: 200, outcome: "OK", messages };
      };
      const refuse = (error) => {
        const code = error.code ?? context.failureOf(error).message;
        return { reply: { error: code }, status: ERRORS[code]?.[0] ?? 500, outcome: code };
      };
      const reply = await context.respond(() => context.perform(work), refuse);
      context.memory.release();
      if (reply) socket.write(`${JSON.stringify(reply)}\n`);
    }
  }

  function attach(host, options, sandbox) {
    const server = net.createServer((socket) => serve(sandbox, socket).catch(() => socket.destroy()));
    const where = {
      host: host.address,
      port: sandbox.id ? 0 : (options.port ?? 0),
      portFlag: "--toy-port",
    };
    let listener;
    return {
      accounts: () => ["toys"],
      info: () => ({ port: listener.port }),
      listen: async () => {
        listener = await load("net/listen").listen(server, where, (sockets) =>
          sockets.forEach((one) => one.end()),
        );
      },
      close: () => listener?.close(),
    };
  }

  load("protocols/index").LIST.push({
    name: "toy",
    title: "Toy",
    fullTitle: "Toy Queues",
    options: s.object({}, { port: s.port }),
    flags: [],
    readFlags: () => ({}),
    access: () => ({ hasSecret: false }),
    queueFields: { colour: s.string },
    messageFields: {},
    shownFields: {},
    sendFlags: [],
    info: s.object({ port: s.port }),
    handle: ({ port }) => ({ port }),
    connecting: ({ port }) => ({ readyLine: `Toy at ${port}`, banner: [], env: {}, snippets: [] }),
    start: async (host, options) => ({ attach: (sandbox) => attach(host, options, sandbox) }),
    loadKitAdapter: async () => ({
      operations: Object.keys(OPERATIONS),
      receiveOperations: ["Take"],
      errors: ERRORS,
      queuesOf,
      checkQueueName() {},
      planQueue: (queues, name, { colour }) => ({ colour }),
      putQueue: (queues, { name, attributes }, existing) => existing ?? queues.create(name, attributes),
      draftMessage: (draft) => draft,
      describeQueue: (queue) => ({ ...queue.attributes }),
      describeMessage: () => ({}),
    }),
  });
};
