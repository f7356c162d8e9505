"""Works through the queue. Several of these may run at once, and take turns at the ledger."""

from decimal import Decimal

import muster

limit = muster.inputs().get("approval_limit", 5000)

for item in muster.queue():
    with item:
        amount = Decimal(item.data["amount"])
        if not 0 < amount <= limit:
            raise muster.BusinessError(f"The amount must be above 0 and at most {limit}.")
        item.set_progress("Waiting for the ledger")
        with muster.lock("ledger"):
            print(f"Posting {item.reference} from {item.data['supplier']}")
        item.output = {"posted": amount}
