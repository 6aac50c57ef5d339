"""The domain, with no I/O."""
