"""The review page, a door on the daemon."""
