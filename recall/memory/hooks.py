"""The hooks' use case: an event's workspace, its answer, and the work that it sets going.

The reply comes first; logging and capture follow it. An event that arrives twice, from hooks in
both user and project settings, is answered once.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from recall.agents.events import HookEvent
from recall.agents.registry import AGENTS
from recall.claims.errors import RecallError
from recall.claims.types import Actor
from recall.host.place import Place
from recall.memory import capturing, extracting, receipts, receiving
from recall.memory.call import Call
from recall.memory.exchange import Exchange
from recall.memory.health import PROBE_SESSION
from recall.memory.service import Memory

TWIN_SECONDS = 1.0
REPLY_SECONDS = 0.005  # kept back from the deadline, for the answer to reach the hook
START_REPLY_SECONDS = 0.15  # the same at a session's start, when the model may be loading


class Answer(Struct, frozen=True):
    output: bytes = b""
    settle: Callable[[bool], object] | None = None  # is told whether the hook printed the output


def answer(
    memory: Memory,
    agent: str,
    event_name: str,
    deadline: float,
    late: bool,
    environment: dict[str, str],
    payload: bytes,
) -> Answer:
    adapter = AGENTS[agent]
    if (event := adapter.read_event(event_name, payload, environment)) is None:
        return Answer()
    with suppress(RecallError):
        memory.reload_config()
    call = _call_for(memory, event)
    if not memory.workspaces.is_listening(call.place, call.workspace, memory.config.exclude):
        return Answer()
    if event.moment in ("stop", "session-end"):
        capture = partial(_capture, call.to_write(), agent, event, environment)
        return Answer(settle=lambda _: memory.later(capture, lane="capture"))
    if event.moment == "session-start":
        preparations = _start_session(call, agent, event)
        if late:
            return Answer()
        wait(preparations, deadline - START_REPLY_SECONDS - time.monotonic())
        call = _call_for(memory, event)  # the workspace may have been made meanwhile
    exchange = Exchange(call, adapter, event, environment, deadline - REPLY_SECONDS)
    with memory.background.prompt(), exchange.session.lock:
        if exchange.session.just_answered(payload, TWIN_SECONDS):
            return Answer()
        exchange.compose()
        output = adapter.answer(event_name, *exchange.said())
        if output:
            exchange.session.note_answer(payload)

    def settle(delivered: bool) -> None:
        exchange.settle(delivered)
        if event.moment == "prompt":
            _follow_session(call, agent, event)

    return Answer(output, None if event.session == PROBE_SESSION else settle)


def _capture(call: Call, agent: str, event: HookEvent, environment: dict[str, str]) -> None:
    capturing.capture_session(call, agent, event)
    extracting.after_capture(call, agent, event, environment)


def _capture_abandoned(call: Call) -> None:
    capturing.capture_abandoned(call)
    extracting.catch_up(call)


def _start_session(call: Call, agent: str, event: HookEvent) -> list[Future[None]]:
    """Set going all that the session's first prompt needs."""
    memory, writer = call.memory, call.to_write()
    session = memory.sessions.get(event.session, event.subagent)
    with session.lock:
        if event.after_compaction:
            session.told.seen.clear()
        session.told.owed_start = True
    memory.later(partial(receipts.survey, writer), lane="drift", key=("survey", call.place.root))
    return [
        _follow_session(call, agent, event),
        memory.later(lambda: memory.indexes.warm(writer.scope), lane="index"),
        memory.later(partial(_capture_abandoned, writer), lane="capture"),
    ]


def _follow_session(call: Call, agent: str, event: HookEvent) -> Future[None]:
    """Note its transcript in case it is killed, and take in what the team has merged."""
    later = call.memory.later
    watch = partial(capturing.watch_session, call.to_write(), agent, event)
    later(watch, lane="capture", key=("watch", event.session))
    return later(partial(receiving.receive, call), lane="team", key=("team", call.place.git_dir))


def _call_for(memory: Memory, event: HookEvent) -> Call:
    call = Call(memory, Actor("hook", session=event.session or None), Path(event.folder))
    if call.place.git_dir is None and event.project != event.folder:
        # Outside git, the project is where the agent was started, wherever it has gone since.
        project = memory.workspaces.locate(Path(event.project))
        here = call.place.root / call.place.folder
        if here.is_relative_to(project.root):
            call.place = Place(project.root, "/".join(here.relative_to(project.root).parts))
        else:
            call.folder, call.place = Path(event.project), project
    return call
