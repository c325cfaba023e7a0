const { app, output } = require("@azure/functions");

const orders = output.storageQueue({ queueName: "%ORDERS_QUEUE%", connection: "AzureWebJobsStorage" });

app.http("checkout", {
  methods: ["POST"],
  extraOutputs: [orders],
  async handler(request, context) {
    context.extraOutputs.set(orders, await request.json());
    return { status: 202 };
  },
});
