"""What a service manager gives the daemon, and what the daemon tells it."""

import os
import socket

FIRST_INHERITED_FD = 3


def inherited_socket() -> socket.socket | None:
    if os.environ.pop("LISTEN_PID", None) != str(os.getpid()):
        return None
    listening = socket.socket(fileno=FIRST_INHERITED_FD)
    listening.set_inheritable(False)
    return listening


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
