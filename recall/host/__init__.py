"""This machine: paths, config, locks and git."""
