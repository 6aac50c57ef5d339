"""The user units. Every path reaches the daemon exactly as it is spelled here."""

import os
import re
from pathlib import Path

from recall.daemon.managers.job import Job, control, succeeds, template, unwritable
from recall.host.home import Home

SERVICE, SOCKET = "recall.service", "recall.socket"
SYSTEMCTL = ("systemctl", "--user")

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_ESCAPED = re.compile(r"""[\x00-\x1f\x7f"'\\]""")


class Systemd:
    name = "systemd"

    def __init__(self) -> None:
        config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        self._folder = Path(config, "systemd", "user")
        # After `su` or under cron this is unset, though the user's manager may be running.
        os.environ.setdefault("XDG_RUNTIME_DIR", f"/run/user/{os.getuid()}")

    def render(self, job: Job) -> dict[Path, str]:
        if _CONTROL.search(job.socket):  # ListenStream has no quoting
            raise unwritable(job.socket, "has a control character")
        variables = (_quoted(f"{name}={value}") for name, value in job.environment.items())
        service = _filled(SERVICE, ExecStart=_command_line(job), Environment=" ".join(variables))
        socket = _filled(SOCKET, ListenStream=job.socket.replace("%", "%%"))
        return {self._folder / SERVICE: service, self._folder / SOCKET: socket}

    def files(self) -> list[Path]:
        return [self._folder / SERVICE, self._folder / SOCKET]

    def is_present(self) -> bool:
        return succeeds(*SYSTEMCTL, "show", "--property=Version")

    def is_listening(self) -> bool:
        return succeeds(*SYSTEMCTL, "is-active", SOCKET)

    def load(self) -> None:
        control(*SYSTEMCTL, "daemon-reload")
        succeeds(*SYSTEMCTL, "reset-failed", SOCKET, SERVICE)
        control(*SYSTEMCTL, "enable", "--now", SOCKET)

    def unload(self) -> None:
        succeeds(*SYSTEMCTL, "stop", SOCKET, SERVICE)

    def remove(self) -> None:
        for path in (*self.files(), self._folder / "sockets.target.wants" / SOCKET):
            path.unlink(missing_ok=True)
        succeeds(*SYSTEMCTL, "daemon-reload")
        succeeds(*SYSTEMCTL, "reset-failed", SOCKET, SERVICE)

    def log_command(self, home: Home) -> str:
        return f"journalctl --user-unit {SERVICE}"


def _filled(unit: str, **settings: str) -> str:
    """The unit with those settings replaced, and without the opening remark about them."""
    _, _, text = template(f"systemd/{unit}").partition("\n\n")
    setting = re.compile(f"^({'|'.join(settings)})=.*", re.MULTILINE)
    text = setting.sub(lambda line: f"{line[1]}={settings[line[1]]}", text)
    return f"# Written by `recall service install`. Keep changes in {unit}.d/.\n\n{text}"


def _command_line(job: Job) -> str:
    python = _quoted(job.python).replace("$", "$$")
    # systemd refuses a quote or a backslash in a program's path, but not in an argument.
    if _ESCAPED.search(job.python) or "$" in job.python:
        python = f"""/bin/sh -c 'exec "$$0" "$$@"' {python}"""
    return f"{python} -EP -m recall serve"


def _quoted(word: str) -> str:
    escaped = _ESCAPED.sub(lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'
