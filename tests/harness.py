"""Ways to drive the real product from a test."""

import json
import os
import pty
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from recall.agents.registry import AGENTS
from recall.api import write
from recall.claims.types import Actor, Claim, Draft
from recall.hook.launcher import GUARD_LAUNCHER, LAUNCHER, hook_command
from recall.host.lock import try_lock
from recall.memory.service import Memory

RECALL = [sys.executable, "-P", "-m", "recall"]
DAY = 86_400


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def make_repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--template=")
    return folder


def commit(folder, message="Change"):
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)


def eventually(condition, seconds=60):
    """Wait for another process to make the condition true, and return its value."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.02)
    return value


def contents(*folders):
    """By path, each file's bytes. If a writer renames one meanwhile, all are listed again."""

    def read_all():
        with suppress(FileNotFoundError):
            paths = [path for folder in folders for path in Path(folder).rglob("*")]
            files = [path for path in paths if path.is_file() or not os.path.lexists(path)]
            return [{path: path.read_bytes() for path in files}]

    return eventually(read_all)[0]


def files_holding(folder, text):
    return [path for path, content in contents(folder).items() if text.encode() in content]


def claim_of(text, kind="discovery", **fields):
    """A memo as it would stand in the ledger."""
    held = {"id": "1c684c34ff", "origin": "agent", "workspace": "w", "created": 0, "trust": 0.7}
    return Claim(text=text, kind=kind, state="proposed", **held | fields)


class Clock:
    def __init__(self):
        self.time = 1_800_000_000.0

    def __call__(self):
        self.time += 0.001
        return self.time

    def advance(self, days):
        self.time += days * DAY


def call_on(memory, actor, folder, *, writing=True):
    """For code below the use cases, which expects a call that writes to be bound."""
    if not writing:
        return memory.reading(actor, folder)
    call = memory.writing(actor, folder)
    call.bind()
    return call


class InProcess:
    """Runs use cases as the home's one writer, so no daemon can start meanwhile."""

    def __init__(self, home, project, clock=time.time):
        self.project = project
        self._lock = try_lock(home.write_lock)
        self.memory = Memory(home, writable=True, now=clock)

    def call(self, *, person=False, session=None, folder=None, writing=True):
        actor = Actor("test", person, session)
        return call_on(self.memory, actor, folder or self.project, writing=writing)

    def run(self, use_case, *args, person=False, session=None, folder=None, **kwargs):
        actor, folder = Actor("test", person, session), folder or self.project
        return self.memory.run(use_case, actor, folder, lambda *_: None, *args, **kwargs)

    def add(self, text, *, person=False, session=None, folder=None, **fields):
        draft = Draft(text, **fields)
        return self.run(write.add, draft, person=person, session=session, folder=folder).claim

    def close(self):
        if not self._lock.closed:
            self.memory.close()
            self._lock.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Recall:
    def __init__(self, project):
        self.project = project

    def __call__(self, *arguments, person=False, ok=True, cwd=None, stdin="", env=None):
        """Run the command. For a person, stdin is a terminal on which `stdin` is typed."""
        keyboard, terminal = pty.openpty()
        try:
            os.write(keyboard, stdin.encode() if person else b"")
            done = subprocess.run(
                [*RECALL, *map(str, arguments)],
                cwd=cwd or self.project,
                env=os.environ | (env or {}),
                capture_output=True,
                encoding="utf-8",
                timeout=120,
                **({"stdin": terminal} if person else {"input": stdin}),
            )
        finally:
            os.close(keyboard)
            os.close(terminal)
        assert "Traceback" not in done.stderr, done.stderr
        assert ok is None or (done.returncode == 0) == ok, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


class Hooks:
    def __init__(self, project):
        self.project = project

    def start(
        self, event, *, agent="claude", session="one", cwd=None, env=None, script=LAUNCHER, **fields
    ):
        """Start the hook command as an agent does, and return the process and its input."""
        cwd = cwd or self.project
        payload = {"session_id": session, "cwd": str(cwd), "hook_event_name": event} | fields
        process = subprocess.Popen(
            ["/bin/sh", "-c", hook_command(agent, event, script)],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        return process, json.dumps(payload, default=str).encode()

    @staticmethod
    def finish(process, payload):
        output, errors = process.communicate(payload, timeout=60)
        assert (process.returncode, errors) == (0, b"")
        return json.loads(output) if output else {}

    def fire(self, event, **options):
        """The hook's whole answer, or an empty one."""
        return self.finish(*self.start(event, **options))

    def before(self, command, *, agent="claude", **options):
        """The answer of the hook that may deny a shell command."""
        event, tool = AGENTS[agent].guard_event, AGENTS[agent].shell_tool
        call = {"tool_name": tool, "tool_input": {"command": command}}
        return self.fire(event, agent=agent, script=GUARD_LAUNCHER, **call, **options)

    def context(self, event, **options):
        """What the model is given."""
        return (
            self.fire(event, **options).get("hookSpecificOutput", {}).get("additionalContext", "")
        )

    def prompt(self, text, **options):
        return self.context("UserPromptSubmit", prompt=text, **options)
