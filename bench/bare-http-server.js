// The least that a server on node:http can do for the benchmark's clients. It checks nothing and keeps no queue: every
// receive gets the first message that was sent. Its rate is a bound on that of any emulator.
const { hash } = require("node:crypto");
const http = require("node:http");

let received;

function answerSqs(target, body) {
  if (target.endsWith("ReceiveMessage")) return [200, received];
  if (!target.endsWith("SendMessage")) return [200, "{}"];
  const { MessageBody: Body } = JSON.parse(body);
  // The SDK checks it.
  const md5 = hash("md5", Body);
  received ??= JSON.stringify({ Messages: [{ MessageId: "1", ReceiptHandle: "1", MD5OfBody: md5, Body }] });
  return [200, JSON.stringify({ MessageId: "1", MD5OfMessageBody: md5 })];
}

function answerAzure(method, body) {
  if (method === "GET") return [200, received];
  if (method !== "POST") return [204];
  received ??= `<MessageId>1</MessageId><PopReceipt>1</PopReceipt><DequeueCount>1</DequeueCount>${body}`;
  return [201];
}

const server = http.createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const target = request.headers["x-amz-target"];
    const body = Buffer.concat(chunks);
    const [status, text = ""] = target ? answerSqs(target, body) : answerAzure(request.method, body);
    response.writeHead(status, { "Content-Length": text.length }).end(text, "latin1");
  });
});
server.listen(0, "127.0.0.1", () => console.log(`Port ${server.address().port}`));
