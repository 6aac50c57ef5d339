"""What each hook event brings. The reply comes first; logging and capture follow it.

A claim counts as told only once the hook has printed it. An event that arrives twice, from hooks in
both user and project settings, is answered once.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from recall.agents.adapter import Adapter
from recall.agents.events import HookEvent
from recall.agents.instructions import instructions_in_context
from recall.agents.registry import AGENTS
from recall.claims.documents import says
from recall.claims.errors import RecallError
from recall.claims.injection import MAX_CLAIMS, Block, block
from recall.claims.recalls import Occasion, Recall
from recall.claims.types import Actor, Claim
from recall.claims.wording import one_line
from recall.host.place import Place
from recall.memory import briefing, recalling, receipts, receiving
from recall.memory.call import Call
from recall.memory.health import PROBE_SESSION
from recall.memory.scrubbing import excerpt
from recall.memory.service import Memory
from recall.memory.sessions import Session

TWIN_SECONDS = 1.0
REPLY_SECONDS = 0.005  # kept back from the deadline, for the answer to reach the hook
START_REPLY_SECONDS = 0.15  # the same while the model loads, which slows everything
SHOWN_CHARACTERS = 48


class Answer(Struct, frozen=True):
    output: bytes = b""
    settle: Callable[[bool], None] | None = None  # is told whether the hook printed the output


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
    exchange = _Exchange(call, adapter, event, environment, deadline - REPLY_SECONDS)
    if event.moment in ("stop", "session-end"):
        return Answer(settle=lambda _: exchange.capture())
    if event.moment == "session-start":
        exchange.start(late=late)
        if late:
            return Answer()
    with memory.background.prompt(), exchange.session.lock:
        if exchange.session.just_answered(payload, TWIN_SECONDS):
            return Answer()
        exchange.compose()
        output = adapter.answer(event_name, *exchange.said())
        if output:
            exchange.session.note_answer(payload)
    return Answer(output, None if event.session == PROBE_SESSION else exchange.settle)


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


class _Exchange:
    """One event, from what it brings to what is remembered of it."""

    def __init__(
        self,
        call: Call,
        adapter: Adapter,
        event: HookEvent,
        environment: dict[str, str],
        deadline: float,
    ) -> None:
        self.call = call
        self.memory = call.memory
        self.adapter = adapter
        self.event = event
        self.environment = environment
        self.deadline = deadline
        self.began = time.monotonic()
        self.session: Session = self.memory.sessions.get(event.session, event.subagent)
        self.milliseconds = 0.0
        self.gave_start = False
        self.instructions: list[str] = []
        self.notices: list[str] = []
        self.recalls: list[tuple[Occasion, str, Block]] = []

    def start(self, *, late: bool) -> None:
        """Get the workspace ready for its first prompt, waiting no longer than the budget."""
        memory, writer = self.memory, self.call.to_write()
        if self.event.after_compaction:
            with self.session.lock:
                self.session.told.seen.clear()
        self.session.told.owed_start = True
        ready = [
            self._receive_team_entries(),
            memory.later(lambda: memory.indexes.warm(writer.scope), lane="index"),
        ]
        memory.later(lambda: receipts.survey(writer), lane="drift", key=("survey", writer.folder))
        if late:
            memory.sessions.save(self.session)
        else:
            wait(ready, self.deadline - START_REPLY_SECONDS - time.monotonic())
            self.call = _call_for(memory, self.event)

    def compose(self) -> None:
        call, event, seen = self.call, self.event, self.session.told.seen
        if self.session.told.owed_start and event.moment in ("session-start", "prompt"):
            self._open_session()
        match event.moment:
            case "prompt":
                found = recalling.for_prompt(call, event.prompt, seen, self.deadline)
                self._inject("prompt", event.prompt, found)
            case "tool" if event.error:
                found = recalling.for_error(call, event.error, seen, self.deadline)
                self._inject("error", event.error, found)
            case "tool":
                receipts.note_files(call, event.files)
                found = recalling.for_files(call, event.files, seen)
                self._inject("file", " ".join(event.files), found)
            case "delegation":
                self.memory.sessions.get(event.session).delegate(event.subagent_type, event.prompt)
            case "subagent-start":
                task = self.memory.sessions.get(event.session).take_task(event.subagent_type)
                found = recalling.for_prompt(call, task, seen, self.deadline) if task else []
                self._inject("subagent", task, found)
        self.milliseconds = round((time.monotonic() - self.began) * 1000, 2)

    def said(self) -> tuple[str, str]:
        """The context for the model, and the message for the person."""
        blocks = [given.text for _, _, given in self.recalls if given.text]
        return "\n".join(self.instructions + blocks), "\n".join(self.notices)

    def settle(self, delivered: bool) -> None:
        told, ids = self.session.told, self._ids()
        with self.session.lock:
            if delivered:
                told.injected |= ids
            else:
                told.seen -= ids
                told.owed_start |= self.gave_start
            if ids or self.gave_start:
                self.memory.sessions.save(self.session)
        for occasion, query, given in self.recalls if delivered else ():
            if given.claims or occasion == "prompt":
                self._log(occasion, query, given)
        if self.event.moment == "prompt":
            self._receive_team_entries()

    def capture(self) -> None:
        pass

    def _receive_team_entries(self) -> Future[None]:
        call = self.call
        return self.memory.later(
            lambda: receiving.receive(call), lane="team", key=("team", call.place.git_dir)
        )

    def _open_session(self) -> None:
        self.session.told.owed_start, self.gave_start = False, True
        call, seen = self.call, self.session.told.seen
        brief = briefing.compose(call, self.deadline, self._unsaid).block
        if any(claim.id not in seen for claim in brief.claims):  # a resumed session has it already
            self._give("brief", "", brief)
        if self.event.attended is not False:
            notices = (receiving.waiting_notice(call), briefing.review_notice(call))
            self.notices += filter(None, notices)

    def _inject(self, occasion: Occasion, query: str, found: list[Claim]) -> None:
        claims = receipts.checked(self.call, self._unsaid(found)[:MAX_CLAIMS], self.deadline)
        self._give(occasion, query, block(claims, self.memory.now()))

    def _unsaid(self, claims: list[Claim]) -> list[Claim]:
        """Those that the agent's own instruction files have not put in its context."""
        if not claims:
            return claims
        root, environment = self.call.place.root, os.environ | self.environment
        context = instructions_in_context(self.adapter, self.event, root, environment)
        return [claim for claim in claims if not says(context, claim.text)]

    def _give(self, occasion: Occasion, query: str, given: Block) -> None:
        self.recalls.append((occasion, query, given))
        self.session.told.seen |= self._ids()
        if given.claims and self.memory.config.show_recalled:
            self.notices.append(_recalled(given.claims))

    def _ids(self) -> set[str]:
        return {claim.id for _, _, given in self.recalls for claim in given.claims}

    def _log(self, occasion: Occasion, query: str, given: Block) -> None:
        recall = Recall(
            at=self.memory.now(),
            workspace=self.call.workspace,
            door="hook",
            occasion=occasion,
            query=excerpt(self.call, query),
            claims=tuple(claim.id for claim in given.claims),
            session=self.call.actor.session,
            characters=len(given.text),
            milliseconds=self.milliseconds,
        )
        self.memory.activity.log(recall)


def _recalled(claims: tuple[Claim, ...]) -> str:
    def named(claim: Claim) -> str:
        gist = one_line(claim.title or claim.text)
        room = 2 * SHOWN_CHARACTERS // (len(claims) + 1)
        return f"{claim.short_id} {gist if len(gist) <= room else gist[:room].rstrip() + '…'}"

    if len(claims) > MAX_CLAIMS:
        return f"recall: {' '.join(claim.short_id for claim in claims)}"
    return f"recall: {' · '.join(map(named, claims))}"
