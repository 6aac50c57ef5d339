"""What a service manager gives the daemon, and what the daemon tells it.

The manager's variables are taken out of the environment, so that no child answers to them.
"""

import os
import socket
from contextlib import suppress
from functools import cache

from recall.claims.errors import RecallError
from recall.host.files import make_private_folder
from recall.host.home import Home

FIRST_INHERITED_FD = 3
LAUNCHD_LABEL = "local.recall.daemon"
LAUNCHD_SOCKET = "Listener"
MANAGED = "managed"  # in the home's `run` folder, if the latest daemon's socket was inherited


def inherited_socket(home: Home) -> socket.socket | None:
    """The listening socket that systemd or launchd started this process with."""
    _notify_address()
    descriptors = _from_systemd() or _from_launchd()
    if not descriptors:
        return None
    listening = socket.socket(fileno=descriptors[0])
    listening.set_inheritable(False)
    address = listening.getsockname()
    at_home = isinstance(address, str) and os.path.realpath(address) == os.path.realpath(
        home.socket
    )
    if len(descriptors) > 1 or not at_home:
        listening.close()
        raise RecallError(
            f"the service manager must pass one socket, {home.socket}", "recall service install"
        )
    return listening


def mark_managed(home: Home) -> None:
    (make_private_folder(home.run) / MANAGED).touch(0o600)


def unmark_managed(home: Home) -> None:
    (home.run / MANAGED).unlink(missing_ok=True)


def is_marked_managed(home: Home) -> bool:
    return (home.run / MANAGED).exists()


def manager_listens(home: Home) -> bool:
    """True if binding the socket would take it from a manager. Asking wakes the manager's daemon.

    A manager that has stopped or given up refuses the connection, and then hooks fend for
    themselves again.
    """
    if not is_marked_managed(home):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(home.socket))
        except OSError as error:
            return isinstance(error, BlockingIOError)  # its queue is full
    return True


def turn_away_waiting(listening: socket.socket) -> None:
    """Hang up on queued clients, for whom a manager would start a failing daemon over and over."""
    with suppress(OSError):
        listening.setblocking(False)
        while True:
            listening.accept()[0].close()


def notify(state: str) -> None:
    """Tell systemd, if it asked. A manager that is busy or gone never holds up the daemon."""
    if address := _notify_address():
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            # Only a heartbeat may be dropped at once, since another follows it.
            manager.settimeout(0 if state == "WATCHDOG=1" else 1)
            manager.connect(address)
            manager.send(state.encode())


def logs_to_journal() -> bool:
    """Whether stderr is the journal, which stamps each line itself."""
    stream = os.fstat(2)
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


@cache
def _notify_address() -> str:
    for variable in ("WATCHDOG_USEC", "WATCHDOG_PID"):
        os.environ.pop(variable, None)
    address = os.environ.pop("NOTIFY_SOCKET", "")
    return "\0" + address[1:] if address.startswith("@") else address


def _from_systemd() -> list[int]:
    pid, count, _ = (os.environ.pop(f"LISTEN_{name}", "") for name in ("PID", "FDS", "FDNAMES"))
    if pid != str(os.getpid()) or not count.isdecimal():
        return []
    return list(range(FIRST_INHERITED_FD, FIRST_INHERITED_FD + int(count)))


def _from_launchd() -> list[int]:
    if os.environ.get("XPC_SERVICE_NAME") != LAUNCHD_LABEL:
        return []
    import ctypes

    del os.environ["XPC_SERVICE_NAME"]
    system = ctypes.CDLL(None)
    array, count = ctypes.POINTER(ctypes.c_int)(), ctypes.c_size_t()
    name = LAUNCHD_SOCKET.encode()
    if code := system.launch_activate_socket(name, ctypes.byref(array), ctypes.byref(count)):
        raise RecallError(f"launchd gave no socket: {os.strerror(code)}", "recall service install")
    descriptors = [array[position] for position in range(count.value)]
    system.free(array)
    return descriptors
