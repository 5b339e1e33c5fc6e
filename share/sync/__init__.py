"""Running a sync: state, plans, push and receipts."""
