// Credits an account for each payment, once. Without a transaction, a crash between its two writes loses the payment.
async function withoutTransaction(db, { id, account, amount }) {
  const { rowCount } = await db.query("insert into payments values ($1) on conflict do nothing", [id]);
  if (rowCount > 0)
    await db.query("update accounts set balance = balance + $1 where name = $2", [amount, account]);
}

async function inTransaction(db, payment) {
  try {
    await db.query("begin");
    await withoutTransaction(db, payment);
    await db.query("commit");
  } catch (error) {
    // If even this fails, the connection is in an unknown state, so the process ends and takes it along.
    await db.query("rollback").catch((fatal) => Promise.reject(Object.assign(fatal, { isFatal: true })));
    throw error;
  }
}

async function consume(queue, db, handle, signal) {
  while (!signal.aborted) {
    try {
      const [message] = (await queue.receiveMessages()).receivedMessageItems;
      if (!message) continue;
      await handle(db, JSON.parse(message.messageText));
      await queue.deleteMessage(message.messageId, message.popReceipt);
    } catch (error) {
      if (error.isFatal) throw error;
    }
  }
}

module.exports = { withoutTransaction, inTransaction, consume };
