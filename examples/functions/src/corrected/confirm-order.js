const { app, output } = require("@azure/functions");

app.storageQueue("confirmOrder", {
  queueName: "%ORDERS_QUEUE%",
  connection: "AzureWebJobsStorage",
  return: output.storageQueue({ queueName: "mails", connection: "AzureWebJobsStorage" }),
  handler(order, context) {
    if (!order.id) throw new Error("The order has no id.");
    context.log(`Confirming order ${order.id}`);
    // It may still go twice, but with the same key.
    return { key: `order-${order.id}`, text: `Thank you for order ${order.id}` };
  },
});
