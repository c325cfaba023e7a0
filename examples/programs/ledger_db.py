"""With "setup" it makes the ledger, and with "check" it fails unless the payment is booked once."""
import os
import sqlite3
import sys

db = sqlite3.connect(os.path.join(os.environ["QUEUESTONE_RUN_DIR"], "ledger.db"))
if sys.argv[1] == "setup":
    db.execute("CREATE TABLE ledger (id TEXT, cents INTEGER)")
elif (cents := db.execute("SELECT sum(cents) FROM ledger").fetchone()[0]) != 500:
    sys.exit(f"The ledger has {cents} cents, and should have 500.")
