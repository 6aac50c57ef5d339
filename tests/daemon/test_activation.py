"""The real daemon, on a socket that something else opened for it."""

import os
import select
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

import recall as package
from recall.daemon import launch
from recall.daemon.activation import LAUNCHD_LABEL
from recall.hook import client
from recall.host.home import Home
from tests.daemon.test_relay import LESSON, RELATED, Served, serving
from tests.harness import RECALL, eventually

# A shell cannot name every descriptor, so the socket arrives as stdin.
AS_SYSTEMD = ["/bin/sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null', "sh"]
LAUNCHD_STAND_IN = """
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int launch_activate_socket(const char *name, int **fds, size_t *count) {
    if (strcmp(name, "Listener")) return 2;
    *fds = malloc(sizeof(int));
    **fds = dup(0);
    *count = 1;
    return 0;
}
"""


@pytest.fixture
def held():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(held):
    def start(command, *, env=None, **options):
        environment = os.environ | (env or {})
        process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, **options)
        held.enter_context(process)
        held.callback(process.kill)
        return process

    return start


@pytest.fixture
def listen(held):
    """Open a home's socket and keep it, as a manager does."""

    def listen(home):
        launch.prepare_socket_folder(home)
        home.socket.unlink(missing_ok=True)
        listening = held.enter_context(socket.socket(socket.AF_UNIX))
        listening.bind(str(home.socket))
        listening.listen()
        return listening

    return listen


def serving_pid(home):
    assert launch.answers(home, 60)
    return int(home.daemon_lock.read_text())


@pytest.mark.skipif(
    not shutil.which("systemd-socket-activate"), reason="systemd-socket-activate is not installed"
)
def test_a_socket_activated_daemon_answers_and_reports_to_systemd(
    home, scratch, hooks, recall, start, held
):
    notices = held.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    notices.bind(str(scratch / "notify"))
    notices.settimeout(60)
    passed = ["RECALL_HOME", "RECALL_MODEL_DIR", f"NOTIFY_SOCKET={scratch / 'notify'}"]
    options = [f"--listen={home.socket}", *(f"--setenv={variable}" for variable in passed)]
    daemon = start(["systemd-socket-activate", *options, *RECALL, "serve"])
    assert b"Listening" in daemon.stderr.readline()

    hooks.fire("SessionStart")
    assert notices.recv(99) == b"READY=1"
    recall("add", "The `reserve_stock` task deadlocks unless rows are locked in id order.")
    assert recall.json("daemon", "start")["pid"] == daemon.pid
    assert "id order" in hooks.prompt("why does the reserve_stock task deadlock on locked rows?")
    assert notices.recv(99) == b"WATCHDOG=1"

    daemon.terminate()
    eventually(lambda: notices.recv(99) == b"STOPPING=1")
    assert daemon.wait(60) == 0
    assert b"is listening" in daemon.stderr.read()
    assert not home.log.exists()


def test_an_upgrade_hands_the_same_socket_to_the_new_version(home, scratch, recall, listen, start):
    installed = shutil.copytree(Path(package.__file__).parent, scratch / "site" / "recall")
    listening = listen(home)

    def activate():
        site = {"PYTHONPATH": str(installed.parent)}
        return start([*AS_SYSTEMD, *RECALL, "serve"], stdin=listening, env=site)

    old = activate()
    assert serving_pid(home) == old.pid
    (installed / "__init__.py").write_text('__version__ = "99.0.0"\n')
    assert old.wait(60) == 0

    # Between the two, nothing else takes the socket.
    assert "service manager" in recall("serve", ok=False).stderr
    assert start([sys.executable, "-m", "recall.daemon", home.folder]).wait(60) != 0
    assert launch.last_failure(home) is None

    new = activate()
    assert serving_pid(home) == new.pid
    assert recall.json("daemon", "status")["version"] == "99.0.0"


def test_the_daemons_of_a_hook_and_a_manager_take_over_from_each_other(
    scratch, listen, start, held
):
    home = Home(scratch / ("long" * 30))  # so that the socket has a folder of its own
    held.callback(launch.stop, home)
    launch.start(home)
    listening = listen(home)

    environment = {"RECALL_HOME": str(home.folder)}
    managed = start([*AS_SYSTEMD, *RECALL, "serve"], stdin=listening, env=environment)
    assert serving_pid(home) == managed.pid

    managed.terminate()
    managed.wait(60)
    listening.close()
    launch.start(home)
    assert serving_pid(home) != managed.pid


def test_a_daemon_that_cannot_start_keeps_no_client_waiting(home, configure, listen, start):
    configure("no_such_setting = 1")
    listening = listen(home)
    daemon = start([*AS_SYSTEMD, *RECALL, "serve"], stdin=listening)

    with pytest.raises(ConnectionError):
        client.connect(str(home.socket), str(home.key), 60)
    assert daemon.wait(60) != 0
    assert "no_such_setting" in launch.last_failure(home)


def test_the_socket_of_another_home_is_refused(home, scratch, listen, start):
    daemon = start([*AS_SYSTEMD, *RECALL, "serve"], stdin=listen(Home(scratch / "other")))
    assert daemon.wait(60) != 0
    assert f"must pass one socket, {home.socket}" in daemon.stderr.read().decode()


@pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="needs LD_PRELOAD and a C compiler"
)
def test_the_daemon_takes_its_socket_from_a_stand_in_for_launchd(home, scratch, listen, start):
    library = scratch / "launch.so"
    build = ["cc", "-shared", "-fPIC", "-xc", "-o", library, "-"]
    subprocess.run(build, input=LAUNCHD_STAND_IN, text=True, check=True)
    listening = listen(home)
    bound = home.socket.stat().st_ino

    daemon = start(
        [sys.executable, "-m", "recall.daemon", home.folder],
        stdin=listening,
        env={"LD_PRELOAD": str(library), "XPC_SERVICE_NAME": LAUNCHD_LABEL},
    )

    assert serving_pid(home) == daemon.pid
    assert home.socket.stat().st_ino == bound
    eventually(lambda: "is listening" in home.log.read_text())


def test_a_plugins_prompt_waits_for_the_daemon_that_the_manager_starts(
    home, configure, project, recall, listen, start, held
):
    configure("budget.prompt_ms = 1\nbudget.session_start_ms = 30000")
    recall("add", LESSON, "--when=payment webhook keeps retrying")
    launch.install_launcher(home)
    listening = listen(home)
    relay = Served(held.enter_context(serving([*RECALL, "mcp"], project, os.environ)), project)
    answer = held.enter_context(ThreadPoolExecutor()).submit(relay.prompt, RELATED)
    assert select.select([listening], [], [], 60)[0]
    start([*AS_SYSTEMD, *RECALL, "serve"], stdin=listening)
    assert LESSON in answer.result()
