"""The socket, its deadlines, the daemon's life cycle and its Python client."""
