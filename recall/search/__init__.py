"""The embedder, the indexes, the ranking and the gate."""
