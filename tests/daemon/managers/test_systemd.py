"""The units, as systemd's own parser reads them. None is ever loaded."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.claims.errors import RecallError
from recall.daemon.managers.job import Job
from recall.daemon.managers.systemd import Systemd
from recall.host.home import Home

SHIPPED = Path(__file__).parents[3] / "systemd"
PLAIN = Job("/venv/python", "/home", "/home/run/socket", "/models", "/bin")

needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed"
)


def verify(units, scratch, level="warning"):
    done = subprocess.run(
        ["systemd-analyze", "--user", "verify", "--recursive-errors=no", *units],
        env=os.environ | {"XDG_RUNTIME_DIR": str(scratch), "SYSTEMD_LOG_LEVEL": level},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert done.returncode == 0, done.stderr
    return done


def written(job):
    units = Systemd().render(job)
    for path, text in units.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return list(units)


@needs_systemd
def test_the_shipped_units_verify_as_they_stand(scratch):
    assert verify(SHIPPED.iterdir(), scratch).stderr == ""


@needs_systemd
@pytest.mark.parametrize(
    "name", ["plain", "a b; #é記 %h", "$HOME ${X}", 'it\'s "so" \\n', "a\n\tb"]
)
def test_systemd_reads_back_every_path_as_it_was_given(scratch, name):
    folder = scratch / name
    folder.mkdir()
    python = folder / "python"
    python.write_text('#!/bin/sh\nprintf "%s|" "$0" "$@"\n')
    python.chmod(0o700)
    socket = " ".join(str(folder / "socket").split())
    units = written(Job(str(python), str(folder), socket, f"{folder}/models", f"{folder}:/bin"))

    assert verify(units, scratch).stderr == ""
    dump = verify(units, scratch, "debug").stdout
    assert f"Environment: RECALL_HOME={folder}\n" in dump
    assert f"Environment: RECALL_MODEL_DIR={folder}/models\n" in dump
    assert "SocketMode: 0600" in dump

    def dumped(label):
        return dump.partition(f"{label}: ")[2].partition("\n")[0]

    listens = dumped("ListenStream")
    assert socket in (listens, listens.encode().decode("unicode_escape").encode("latin-1").decode())
    # The dump is shell syntax, but for control characters and for $$, which is undone at the start.
    command = dumped("Command Line").replace("\\$\\$", "\\$")
    if "\n" in name:
        command = command.replace("\\n", "\n").replace("\\t", "\t")
    ran = subprocess.check_output(command, shell=True, encoding="utf-8")
    assert ran == f"{python}|-EP|-m|recall|serve|"


@given(st.text(), st.text())
def test_no_path_adds_a_line_to_a_unit(python, home):
    def settings(job):
        text = "".join(Systemd().render(job).values())
        return [line.partition("=")[0] for line in text.replace("\r", "\n").split("\n")]

    assert settings(PLAIN._replace(python=python, home=home)) == settings(PLAIN)


def test_a_socket_that_a_unit_cannot_name_is_refused():
    with pytest.raises(RecallError, match="control character"):
        Systemd().render(PLAIN._replace(socket="/a\nb/socket"))


def test_a_home_that_is_not_utf8_is_refused():
    with pytest.raises(RecallError, match="not UTF-8"):
        Job.for_home(Home(Path(os.fsdecode(b"/caf\xe9"))))


def test_the_daemon_never_looks_for_programs_in_a_relative_folder(home, monkeypatch):
    monkeypatch.setenv("PATH", ".:/bin::node_modules/.bin:/opt/bin")
    assert Job.for_home(home).environment["PATH"] == "/bin:/opt/bin"
