// Usage: node bare-server.js [FOLDER]. The least that Node can do for the Beanstalkd benchmark, and so the most that
// Queuestone could reach. It keeps no queue. With a folder, each put and delete waits for one synced row in LevelDB.
const net = require("node:net");
const { Level } = require("level");

const database = process.argv[2] && new Level(process.argv[2], { compression: false });
const BODY = "x".repeat(256);
/** By a command's first letter. */
const REPLIES = {
  p: "INSERTED 1\r\n",
  r: `RESERVED 1 ${BODY.length}\r\n${BODY}\r\n`,
  d: "DELETED\r\n",
  u: "USING bench\r\n",
  w: "WATCHING 2\r\n",
  i: "WATCHING 1\r\n",
};
let waiting = [];
let isAnswering = false;

async function answerAll() {
  while (waiting.length > 0) {
    const requests = waiting;
    waiting = [];
    const changes = database ? requests.filter(({ letter }) => "pd".includes(letter)) : [];
    if (changes.length > 0) {
      const batch = database.batch();
      changes.forEach((_, index) => batch.put(String(index), BODY));
      await batch.write({ sync: true });
    }
    for (const { socket, letter } of requests) socket.write(REPLIES[letter]);
  }
  isAnswering = false;
}

const server = net.createServer({ noDelay: true }, (socket) => {
  socket.on("error", () => {});
  socket.on("data", (chunk) => {
    waiting.push({ socket, letter: String.fromCharCode(chunk[0]) });
    if (!isAnswering) setImmediate(answerAll);
    isAnswering = true;
  });
});
server.listen(0, "127.0.0.1", () => console.log(`beanstalkd://127.0.0.1:${server.address().port}`));
