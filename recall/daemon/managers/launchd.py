"""The launch agent. Every path reaches the daemon exactly as it is spelled here."""

import os
import plistlib
import re
import shlex
from pathlib import Path

from recall.daemon.activation import LAUNCHD_LABEL, LAUNCHD_SOCKET
from recall.daemon.managers.job import Job, control, succeeds, template, unwritable
from recall.host.home import Home

PLIST = f"{LAUNCHD_LABEL}.plist"

_LOST_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class Launchd:
    name = "launchd"

    def __init__(self) -> None:
        self._file = Path.home() / "Library" / "LaunchAgents" / PLIST
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{LAUNCHD_LABEL}"

    def render(self, job: Job) -> dict[Path, str]:
        if path := next(filter(_LOST_IN_XML.search, job), None):
            raise unwritable(path, "has a control character")
        agent = plistlib.loads(template(f"launchd/{PLIST}").encode())
        # Not `recall serve`: launchd has no journal, and started this way the daemon keeps a log.
        agent["ProgramArguments"] = [job.python, *agent["ProgramArguments"][1:-1], job.home]
        agent["EnvironmentVariables"] = job.environment
        agent["Sockets"][LAUNCHD_SOCKET]["SockPathName"] = job.socket
        return {self._file: plistlib.dumps(agent, sort_keys=False).decode()}

    def files(self) -> list[Path]:
        return [self._file]

    def is_present(self) -> bool:
        return succeeds("launchctl", "print", self._domain)

    def is_listening(self) -> bool:
        return succeeds("launchctl", "print", self._target)

    def load(self) -> None:
        control("launchctl", "enable", self._target)
        control("launchctl", "bootstrap", self._domain, str(self._file))

    def unload(self) -> None:
        succeeds("launchctl", "bootout", self._target)

    def remove(self) -> None:
        self._file.unlink(missing_ok=True)

    def log_command(self, home: Home) -> str:
        return shlex.join(["tail", str(home.log)])
