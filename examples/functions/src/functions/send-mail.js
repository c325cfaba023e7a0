const { app } = require("@azure/functions");
const mailer = require("../mailer");

app.storageQueue("sendMail", {
  queueName: "mails",
  connection: "AzureWebJobsStorage",
  handler: ({ key, text }) => mailer.send(key, text),
});
