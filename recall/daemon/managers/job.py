"""What a service manager is asked to run, and what the two managers have in common."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Protocol

from recall.claims.errors import RecallError
from recall.host.home import Home, model_cache

COMMAND_SECONDS = 120  # above systemd's own limit on a start


class Job(NamedTuple):
    python: str
    home: str
    socket: str
    models: str
    search_path: str

    @classmethod
    def for_home(cls, home: Home) -> "Job":
        # A manager's own PATH may lack git and the agent's CLI.
        search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        job = cls(
            sys.executable, str(home.folder), str(home.socket), str(model_cache()), search_path
        )
        for path in job:
            try:
                path.encode()
            except UnicodeEncodeError:
                raise unwritable(path, "is not UTF-8") from None
        return job

    @property
    def environment(self) -> dict[str, str]:
        return {"RECALL_HOME": self.home, "RECALL_MODEL_DIR": self.models, "PATH": self.search_path}


class ServiceManager(Protocol):
    name: str

    def render(self, job: Job) -> dict[Path, str]:
        """The text of each file, by the place where it is installed."""

    def files(self) -> list[Path]: ...

    def is_present(self) -> bool: ...

    def is_listening(self) -> bool: ...

    def load(self) -> None:
        """Start listening, now and at each login."""

    def unload(self) -> None:
        """Stop the socket and the daemon, if they are there."""

    def remove(self) -> None:
        """Delete the files, whether or not the manager is running."""

    def log_command(self, home: Home) -> str: ...


def template(name: str) -> str:
    """A file of `systemd/` or `launchd/`: beside this module in a wheel, on top in a checkout."""
    here = Path(__file__).parent
    packaged = here / "templates" / name
    return (packaged if packaged.exists() else here.parents[2] / name).read_text(encoding="utf-8")


def unwritable(path: str, fault: str) -> RecallError:
    return RecallError(
        f"a service file cannot hold {path!r}, which {fault}",
        "use another path, or go without the service: hooks start the daemon themselves",
    )


def control(*command: str) -> None:
    """Run a manager's command, and raise with its own words if it fails."""
    try:
        subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=COMMAND_SECONDS,
            check=True,
        )
    except subprocess.CalledProcessError as error:
        raise RecallError(f"`{shlex.join(command)}` failed: {error.stderr.strip()}") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RecallError(f"`{shlex.join(command)}` failed: {error}") from error


def succeeds(*command: str) -> bool:
    try:
        control(*command)
    except RecallError:
        return False
    return True
