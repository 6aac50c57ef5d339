"""Signed entries in a repository."""
