"""Vaults of Markdown notes: read, never written, and searched on request."""
