"""The SQLite ledger, the only truth, and the activity tables beside it."""
