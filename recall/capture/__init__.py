"""Finding lessons in the turns of a session."""
