"""Installing, removing and inspecting the service.

An install ends with a daemon that answers through the manager's socket, or with no service at all,
so that hooks go on starting the daemon themselves.
"""

import sys

from msgspec import Struct

from recall.claims.errors import RecallError
from recall.daemon import activation, launch
from recall.daemon.managers.job import Job, ServiceManager
from recall.daemon.managers.launchd import Launchd
from recall.daemon.managers.systemd import Systemd
from recall.hook import client
from recall.host.files import make_private_folder, write_atomically
from recall.host.home import Home
from recall.host.lock import is_held

NONE_NEEDED = (
    "no service manager is running for this user, and none is needed: "
    "hooks start the daemon when they want it"
)


class Status(Struct):
    manager: str | None
    files: list[str]
    installed: bool
    current: bool
    listening: bool
    running: bool


def native_manager() -> ServiceManager:
    return Launchd() if sys.platform == "darwin" else Systemd()


def install(manager: ServiceManager, home: Home) -> None:
    if not manager.is_present():
        raise RecallError(NONE_NEEDED, "recall install-hooks")
    files = manager.render(Job.for_home(home))
    launch.install_launcher(home)  # a bad config stops here, with any earlier service untouched
    starting = home.run / client.STARTING
    starting.touch(0o600)  # so that no hook starts a daemon in the gap
    manager.unload()
    launch.stop(home)
    launch.prepare_socket_folder(home)  # a daemon takes a folder in /tmp with it
    try:
        for path, text in files.items():
            make_private_folder(path.parent)
            write_atomically(path, text.encode(), 0o644)
        manager.load()
        if not launch.answers(home, launch.START_SECONDS):
            cause = launch.last_failure(home) or "it does not answer"
            raise RecallError(
                f"{manager.name} could not run the daemon: {cause}", manager.log_command(home)
            )
    except BaseException:
        uninstall(manager, home)
        starting.unlink(missing_ok=True)
        raise


def uninstall(manager: ServiceManager, home: Home) -> bool:
    """False if there was nothing to remove."""
    if not any(path.exists() for path in manager.files()):
        return False
    manager.unload()
    manager.remove()
    launch.stop(home)  # launchd does not wait for it to go
    activation.unmark_managed(home)
    return True


def status(manager: ServiceManager, home: Home) -> Status:
    """Never connects to the socket, which would start the daemon."""
    files = [str(path) for path in manager.files() if path.exists()]
    installed = len(files) == len(manager.files())
    return Status(
        manager=manager.name if manager.is_present() else None,
        files=files,
        installed=installed,
        current=installed and _is_current(manager, home),
        listening=manager.is_listening(),
        running=is_held(home.daemon_lock),
    )


def _is_current(manager: ServiceManager, home: Home) -> bool:
    """Whether an install would write the same again, but for PATH, which each shell has its own."""
    any_path = "ANY-SEARCH-PATH"
    for path, text in manager.render(Job.for_home(home)._replace(search_path=any_path)).items():
        before, _, after = text.partition(any_path)
        written = path.read_text(encoding="utf-8-sig", errors="replace")
        if not (written.startswith(before) and written.endswith(after)):
            return False
    return True
