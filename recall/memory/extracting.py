"""When a model reads a session: on a lane of its own, for which no hook ever waits.

A session that the model has not heard to its end is tried again when a later one starts.
"""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from recall.agents.events import HookEvent
from recall.agents.registry import AGENTS
from recall.agents.transcripts import Transcript
from recall.claims.errors import RecallError
from recall.memory import consent
from recall.memory.call import Call
from recall.memory.capturing import WATCH_SECONDS, belonging_here
from recall.memory.scrubbing import excerpt

SPACING_SECONDS = 600  # Stop fires at every turn, and a call for each would soon spend the cap

log = logging.getLogger(__name__)


class Pending(Struct, frozen=True):
    agent: str
    session: str
    transcript: bytes
    atomic: bool  # the session itself asked for atomic capture
    stopped: float
    over: bool
    tried: float = 0
    heard: int = -1  # the size of the transcript when the model last heard all of it


def after_capture(call: Call, agent: str, event: HookEvent, environment: Mapping[str, str]) -> None:
    if event.subagent or not event.transcript:
        return
    memory, key = call.memory, f"{call.workspace}/{event.session}"
    atomic = consent.asks_for_atomic(call, environment)
    if not consent.extractors_on(call, atomic=atomic):
        memory.activity.delete("llm-session", key)
        return
    earlier = memory.activity.get("llm-session", key, Pending)
    transcript, over = os.fsencode(event.transcript), event.moment == "session-end"
    pending = Pending(agent, event.session, transcript, atomic, memory.now(), over)
    if earlier and not over:
        pending = replace(pending, tried=earlier.tried)
    memory.activity.put("llm-session", key, pending)
    memory.later(partial(_extract, call, key), lane="llm", key=("extract", key))


def catch_up(call: Call) -> None:
    for key in call.memory.activity.all("llm-session", Pending, f"{call.workspace}/"):
        call.memory.later(partial(_extract, call, key), lane="llm", key=("extract", key))


def _extract(call: Call, key: str) -> None:
    from recall.memory.extraction import Extraction

    memory = call.memory
    pending = memory.activity.get("llm-session", key, Pending)
    if pending is None or abs(memory.now() - pending.tried) < SPACING_SECONDS:
        return
    path = Path(os.fsdecode(pending.transcript))
    if memory.now() - pending.stopped > WATCH_SECONDS or not path.is_file():
        memory.activity.delete("llm-session", key)
        return
    if (size := path.stat().st_size) == pending.heard:
        return

    def wanted() -> list[str]:
        with suppress(RecallError):
            memory.reload_config()
        listening = memory.workspaces.is_listening(
            call.place, call.workspace, memory.config.exclude
        )
        return consent.extractors_on(call, atomic=pending.atomic) if listening else []

    if not wanted():
        return
    extraction = Extraction(call, pending.session, wanted)
    transcript = Transcript(AGENTS[pending.agent], path)
    whole = extraction.gather(transcript, belonging_here(call, [transcript]))
    memory.index_later(call.scope)
    if extraction.problem:
        log.warning("captured without a model: %s", excerpt(call, extraction.problem.cause))
    with memory.activity.database.transaction():
        latest = memory.activity.get("llm-session", key, Pending)
        if latest == pending and whole and pending.over:
            memory.activity.delete("llm-session", key)
        elif latest and (latest == pending or not latest.over):  # an end is never kept waiting
            done = replace(latest, tried=memory.now(), heard=size if whole else -1)
            memory.activity.put("llm-session", key, done)
