"""Adds an item for each row. On a queue with unique references, a second run adds nothing."""

import csv
from pathlib import Path

import muster

with Path(__file__).with_name("sample-invoices.csv").open(encoding="utf-8-sig", newline="") as file:
    invoices = (muster.NewItem(row, reference=row["number"]) for row in csv.DictReader(file))
    results = muster.queue().add_each(invoices)

for result in results:
    if isinstance(result, muster.MusterError) and not isinstance(result, muster.DuplicateReference):
        raise result
print(f"Added {sum(isinstance(result, int) for result in results)} of {len(results)} invoices.")
