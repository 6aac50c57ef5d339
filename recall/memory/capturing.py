"""When a session is captured: as it runs, after it was killed, or by hand.

Whichever way, what was said while the workspace was paused, under RECALL_OFF, in an excluded
folder or in another workspace is left out, unless a person names that very transcript.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from recall.agents.events import HookEvent
from recall.capture.instruction import INSTRUCTION, TOOL_INSTRUCTION
from recall.claims.errors import RecallError
from recall.claims.events import Registered
from recall.claims.rules import tidy
from recall.claims.turns import Turn
from recall.claims.types import Claim
from recall.host.git import git
from recall.memory import consent
from recall.memory.call import Call, reads, writes
from recall.memory.remember import Outcome, refuse_if_excluded

if TYPE_CHECKING:
    from recall.agents.transcripts import Transcript

WATCH_SECONDS = 7 * 86_400  # a session that has been silent for so long is over


class Watch(Struct, frozen=True):
    """A session whose end has not been seen."""

    agent: str
    session: str
    transcript: bytes
    size: int = -1  # of the transcript, when it was last read


class Report(Struct, frozen=True):
    sessions: int
    added: list[Claim]
    reinforced: list[Claim]
    model_problem: str | None = None  # why a model that is turned on did not hear it all


def instruction(call: Call, event: HookEvent) -> str | None:
    """A script consumes the output of a headless run, so only a known reader is shown a memo."""
    if not call.memory.config.capture.memos or event.attended is False or event.subagent:
        return None
    return INSTRUCTION if event.attended else TOOL_INSTRUCTION


def watch_session(call: Call, agent: str, event: HookEvent) -> None:
    """Note where the transcript is, in case the session is killed."""
    if event.transcript and not event.subagent:
        watch = Watch(agent, event.session, os.fsencode(event.transcript))
        key = _watch_key(call, watch)
        if call.memory.activity.get("capture-watch", key, Watch) is None:
            call.memory.activity.put("capture-watch", key, watch)


def capture_session(call: Call, agent: str, event: HookEvent) -> None:
    if event.subagent:
        return
    watch = Watch(agent, event.session, os.fsencode(event.transcript or ""))
    _capture_watched(call, watch, event.reply, over=event.moment == "session-end")


def capture_abandoned(call: Call) -> None:
    """Read what this workspace's other sessions have said since their last Stop."""
    memory = call.memory
    for watch in memory.activity.all("capture-watch", Watch, f"{call.workspace}/").values():
        try:
            status = os.stat(watch.transcript)
        except OSError:
            continue
        over = status.st_mtime < memory.now() - WATCH_SECONDS
        if watch.session != call.actor.session and (over or status.st_size != watch.size):
            _capture_watched(call, watch, "", over=over)


@writes
def capture_files(
    call: Call, paths: list[Path], dry_run: bool = False, environment: dict[str, str] | None = None
) -> Report:
    """Capture the transcripts into this workspace, wherever they were made."""
    from recall.agents.registry import agent_of
    from recall.agents.transcripts import Transcript

    transcripts = [Transcript(agent_of(path), path) for path in paths]
    return _capture_all(call, transcripts, lambda turn: True, dry_run, environment or {})


@writes
def capture_history(call: Call, environment: dict[str, str], dry_run: bool = False) -> Report:
    """Capture every agent's past sessions in this project and its worktrees."""
    from recall.agents.registry import past_transcripts
    from recall.agents.transcripts import Transcript
    from recall.memory.off_sessions import off_sessions

    if call.memory.workspaces.is_paused(call.workspace):
        raise RecallError("this workspace is paused", "recall resume")
    found = {
        path: adapter
        for root in _worktrees(call)
        for adapter, path in past_transcripts(root, environment)
    }
    transcripts = [Transcript(adapter, path) for path, adapter in found.items()]
    # Not even read, so that its cursor stays at the start for a person who names it.
    off = off_sessions(call.memory.home)
    transcripts = [each for each in transcripts if not (each.header and each.header.session in off)]
    return _capture_all(call, transcripts, belonging_here(call, transcripts), dry_run, environment)


@reads
def malformed_memos(call: Call) -> int:
    """How many memos this workspace's sessions wrote that could not be kept."""
    from recall.memory.harvest import Tally

    tallies = call.memory.activity.all("capture-session", Tally, f"{call.workspace}/")
    return sum(len(tally.malformed) for tally in tallies.values())


def _capture_watched(call: Call, watch: Watch, reply: str, *, over: bool) -> None:
    from recall.agents.registry import AGENTS
    from recall.agents.transcripts import Transcript
    from recall.memory.harvest import Harvest
    from recall.memory.off_sessions import off_sessions

    memory, transcript = call.memory, None
    if watch.session in off_sessions(memory.home):
        memory.activity.delete("capture-watch", _watch_key(call, watch))
        return
    if not memory.workspaces.is_listening(call.place, call.workspace, memory.config.exclude):
        return
    # With no transcript to read, the reply is still worth its memos.
    with suppress(RecallError, OSError):
        path = Path(os.fsdecode(watch.transcript))
        watch = Watch(watch.agent, watch.session, watch.transcript, path.stat().st_size)
        transcript = Transcript(AGENTS[watch.agent], path)
    harvest = Harvest(call, watch.session)
    admit = belonging_here(call, [transcript] if transcript else [])
    harvest.gather(transcript, admit=admit, reply=reply, live=True)
    memory.index_later(call.scope)
    if over:
        memory.activity.delete("capture-watch", _watch_key(call, watch))
    elif watch.transcript:
        memory.activity.put("capture-watch", _watch_key(call, watch), watch)


def _capture_all(
    call: Call,
    transcripts: list["Transcript"],
    admit: Callable[[Turn], bool],
    dry_run: bool,
    environment: dict[str, str],
) -> Report:
    from recall.memory.harvest import Harvest

    refuse_if_excluded(call)
    outcomes: list[Outcome] = []
    for done, transcript in enumerate(transcripts):
        call.progress(done, len(transcripts))
        harvest = Harvest(call, _session_of(transcript), dry_run=dry_run)
        outcomes += harvest.gather(transcript, admit=admit)
    problem = None
    wanted = partial(consent.extractors_on, call, atomic=consent.asks_for_atomic(call, environment))
    for done, transcript in enumerate(transcripts if wanted() and not dry_run else ()):
        from recall.memory.extraction import Extraction

        call.progress(done, len(transcripts))
        extraction = Extraction(call, _session_of(transcript), wanted)
        whole = extraction.gather(transcript, admit)
        outcomes += extraction.outcomes
        problem = extraction.problem or problem
        if not whole:
            break
    call.memory.indexes.catch_up(call.scope)
    latest = {outcome.claim.id: outcome.claim for outcome in outcomes if outcome.claim}
    added, reinforced = (
        dict.fromkeys(o.claim.id for o in outcomes if o.claim and o.status == status)
        for status in ("added", "reinforced")
    )
    return Report(
        len(transcripts),
        [latest[id] for id in added],
        [latest[id] for id in reinforced if id not in added],
        str(problem) if problem else None,
    )


def _session_of(transcript: "Transcript") -> str:
    return (transcript.header.session if transcript.header else "") or tidy(transcript.path.stem)


def belonging_here(call: Call, transcripts: list["Transcript"]) -> Callable[[Turn], bool]:
    from recall.memory.off_sessions import spoken_while_off

    workspaces, pauses = call.memory.workspaces, _pauses(call)
    was_off = spoken_while_off(call.memory.home, transcripts)

    @cache
    def is_ours(folder: str) -> bool:
        place = workspaces.locate(Path(folder))
        if workspaces.is_excluded(place, call.memory.config.exclude):
            return False
        owner = workspaces.identify(place)
        # A folder that is no project, or is gone, belongs to the session that was in it.
        return owner == call.workspace or (owner is None and place.git_dir is None)

    def belongs(turn: Turn) -> bool:
        paused = turn.time and any(start <= turn.time < end for start, end in pauses)
        return not (paused or was_off(turn)) and (not turn.folder or is_ours(turn.folder))

    return belongs


def _pauses(call: Call) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    since = None
    for entry in call.memory.ledger.entries([""]):
        match entry.event:
            case Registered("pause", call.workspace, None) if since is not None:
                spans.append((since, entry.at))
                since = None
            case Registered("pause", call.workspace, str()) if since is None:
                since = entry.at
    return spans


def _worktrees(call: Call) -> list[Path]:
    listed = git(call.place.root, "worktree", "list", "--porcelain") if call.place.git_dir else None
    lines = os.fsdecode(listed or b"").splitlines()
    others = [Path(line.partition(" ")[2]) for line in lines if line.startswith("worktree ")]
    return list(dict.fromkeys([call.place.root, *others]))


def _watch_key(call: Call, watch: Watch) -> str:
    return f"{call.workspace}/{watch.session}"
