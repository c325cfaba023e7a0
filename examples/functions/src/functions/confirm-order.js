const { app, output } = require("@azure/functions");

app.storageQueue("confirmOrder", {
  queueName: "%ORDERS_QUEUE%",
  connection: "AzureWebJobsStorage",
  return: output.storageQueue({ queueName: "mails", connection: "AzureWebJobsStorage" }),
  handler(order, context) {
    if (!order.id) throw new Error("The order has no id.");
    context.log(`Confirming order ${order.id}`);
    // The bug: an output goes out before its trigger is deleted, so it may go twice, each time with a new key.
    return { key: context.invocationId, text: `Thank you for order ${order.id}` };
  },
});
