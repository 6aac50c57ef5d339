"""The per-prompt client and its handshake. Standard library only."""
