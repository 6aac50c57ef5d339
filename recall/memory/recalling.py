"""Finding claims: for a search, and for the moments at which a hook may speak.

A search ranks every live claim. The hooks get at most a few, and only those that pass the gate.
Each stage looks at the deadline, and keywords answer alone if there is no time for the model.
"""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from recall.claims.documents import says
from recall.claims.errors import RecallError
from recall.claims.trust import TRUST_FLOOR
from recall.claims.types import GLOBAL, Claim
from recall.claims.verdicts import Explanation, Weighed
from recall.memory.call import Call, reads

if TYPE_CHECKING:
    from recall.search.reading import Reading
    from recall.search.selection import Policy

MAX_RESULTS = 1000
MAX_CLAIMS_A_FILE = 64  # the most trusted are looked at
MODEL_SECONDS = 0.015  # with less time left than this, the model is not asked
SEVERITY_SHARES = {"low": 0.8, "normal": 0.9, "high": 0.95, "severe": 1.0}


class _LastWeighed:
    """For `why`. The log keeps too little of a prompt to weigh it again."""

    def __init__(self, memory: object) -> None:
        self.by_workspace: dict[str, list[Weighed]] = {}

    def close(self) -> None:
        self.by_workspace.clear()


@reads
def search(call: Call, query: str, limit: int = 10, everywhere: bool = False) -> list[Claim]:
    """The ranking without the gate, best first."""
    if not 1 <= limit <= MAX_RESULTS:
        raise RecallError(f"a search gives from 1 to {MAX_RESULTS} claims", "recall list")
    began, memory = time.monotonic(), call.memory
    scope = [*memory.workspaces.roots(), GLOBAL] if everywhere else call.scope
    sources = [(part, part.eligible()) for part in memory.indexes.partitions(scope)]
    if not sources:
        return []
    # Imported only now, while the model loads on another thread.
    from recall.memory.recall_log import log_recall
    from recall.memory.receipts import checked
    from recall.search.ranking import rank
    from recall.search.reading import read_prompt

    claims = rank(sources, read_prompt(query), memory.indexes.embedder(), call.place.folder, limit)
    if memory.writable and call.linked:
        log_recall(call, "search", query, (time.monotonic() - began) * 1000, claims)
    here = {
        claim.id: claim for claim in checked(call, [c for c in claims if c.workspace in call.scope])
    }
    return [here.get(claim.id, claim) for claim in claims]


@reads
def why(call: Call, prompt: str | None = None) -> Explanation:
    """How the gate judges a prompt now; or with none, how it judged the last injection."""
    from recall.search.reading import read_prompt

    if prompt is None:
        return _explain_the_last(call)
    policy, reading = _policy(call, ()), read_prompt(prompt)
    note = _reason_for_silence(prompt, reading)
    candidates = [] if note else _weigh_prompt(call, prompt, reading, policy, None)
    if candidates and all(candidate.cosine is None for candidate in candidates):
        note = "Keywords alone judged this: the model is missing, or cannot read this script."
    note = " ".join(filter(None, [note, *_known_to_agents(call, _passed(candidates))])) or None
    read = f"{reading.ask} {reading.paste}".strip()
    return Explanation(read, policy.threshold, candidates, note)


def for_prompt(call: Call, prompt: str, seen: Collection[str], deadline: float) -> list[Claim]:
    from recall.search.reading import read_prompt

    with call.memory.timings.stage("read"):
        reading = read_prompt(prompt)
    if _reason_for_silence(prompt, reading):
        call.memory.timings.count("chatter")
        return []
    return _inject(call, _weigh_prompt(call, prompt, reading, _policy(call, seen), deadline))


def for_error(call: Call, error: str, seen: Collection[str], deadline: float) -> list[Claim]:
    from recall.search.reading import read_output

    return _inject(call, _weigh(call, read_output(error), _policy(call, seen), deadline))


def for_files(call: Call, paths: Iterable[str], seen: Collection[str]) -> list[Claim]:
    """The claims that refer to these files, the gravest and most trusted first."""
    from recall.search.selection import select

    files = [Path(os.path.realpath(call.folder / path)) for path in paths]
    root = call.place.root
    names = [file.relative_to(root).as_posix() for file in files if file.is_relative_to(root)]
    if not names:
        return []
    policy = _policy(call, seen)
    deadline = time.monotonic() + call.memory.config.budget.prompt_ms / 2000
    candidates = []
    # A linked repository's paths are its own: its README is not this one.
    for partition in call.memory.indexes.partitions([call.workspace], deadline):
        rows = partition.referring_to(names, partition.eligible(policy.confirmed_only, TRUST_FLOOR))
        rows = rows[(-partition.trust(rows)).argsort()[:MAX_CLAIMS_A_FILE]]
        for claim in partition.claims(rows):
            share = SEVERITY_SHARES[claim.severity]
            candidates.append(Weighed(claim, share, share * claim.trust))
    # The rest follow, or claims that the agent's own files state would take the places for ever.
    return [c.claim for c in select(candidates, policy, {}) if c.verdict in ("injected", "no room")]


def _weigh_prompt(
    call: Call, prompt: str, reading: "Reading", policy: "Policy", deadline: float | None
) -> list[Weighed]:
    """A long paste may be beside the point, so if it brings nothing the ask is tried alone."""
    from recall.search.reading import LONG_PASTE, is_chatter, read_prompt

    candidates = _weigh(call, reading, policy, deadline)
    if len(prompt) > LONG_PASTE and reading.paste and not _passed(candidates):
        ask = read_prompt(reading.ask)
        if not is_chatter(ask) and _passed(alone := _weigh(call, ask, policy, deadline)):
            return alone
    return candidates


def _weigh(
    call: Call, reading: "Reading", policy: "Policy", deadline: float | None
) -> list[Weighed]:
    """Claims already told stay among the candidates, or the runner-up would seem the best."""
    from recall.search.gate import SHORTLISTED
    from recall.search.reading import substance
    from recall.search.rerank import embed_reading, match
    from recall.search.selection import weigh
    from recall.search.shortlist import Shortlist

    def time_left() -> float:
        return float("inf") if deadline is None else deadline - time.monotonic()

    indexes, timings = call.memory.indexes, call.memory.timings
    # With no deadline someone wants an explanation, which includes the claims that are barred.
    bar = (False, 0.0) if deadline is None else (policy.confirmed_only, TRUST_FLOOR)
    sources = [(part, part.eligible(*bar)) for part in indexes.partitions(call.scope, deadline)]
    if not sources or time_left() < 0:
        return []
    # "Push it" is chatter too, unless some claim is about pushing.
    words = substance(reading)
    if len(words) <= 1 and not any(part.term_frequency(w) for w in words for part, _ in sources):
        timings.count("chatter")
        return []
    prompt = matches = None
    if (embedder := indexes.embedder(deadline)) and time_left() > MODEL_SECONDS:
        with timings.stage("embed"):
            prompt = embed_reading(embedder, reading)
    with timings.stage("candidates"):
        shortlist = Shortlist(sources, reading.terms, prompt and prompt.vector, SHORTLISTED)
    if not shortlist.claims:
        return []
    if prompt and time_left() > 0:
        with timings.stage("rerank"):
            matches = match(prompt, shortlist.passages())
    else:
        timings.count("keywords only")
    with timings.stage("gate"):
        return weigh(shortlist, reading, prompt, matches, policy)


def _reason_for_silence(prompt: str, reading: "Reading") -> str | None:
    from recall.search.reading import is_addressed_to_the_client, is_chatter

    if is_addressed_to_the_client(prompt):
        return "Nothing is searched for a slash command or an agent's own notification."
    return "Nothing is searched for chatter." if is_chatter(reading) else None


def _known_to_agents(call: Call, claims: list[Claim]) -> Iterator[str]:
    from recall.agents.events import HookEvent
    from recall.agents.instructions import instructions_in_context
    from recall.agents.registry import AGENTS

    event = HookEvent("prompt", "", str(call.folder), str(call.folder))
    for agent in AGENTS.values() if claims else ():
        context = instructions_in_context(agent, event, call.place.root, os.environ)
        if ids := ", ".join(claim.short_id for claim in claims if says(context, claim.text)):
            yield f"{agent.title} is not given {ids}: its own instruction files say the same."


def _policy(call: Call, seen: Collection[str]) -> "Policy":
    from recall.search.gate import shipped_weights
    from recall.search.selection import Policy

    config = call.memory.config
    threshold = shipped_weights().threshold if config.threshold is None else config.threshold
    return Policy(threshold, config.inject == "confirmed", seen, call.place.folder)


def _passed(candidates: list[Weighed]) -> list[Claim]:
    return [candidate.claim for candidate in candidates if candidate.verdict == "injected"]


def _inject(call: Call, candidates: list[Weighed]) -> list[Claim]:
    if passed := _passed(candidates):
        call.memory.part(_LastWeighed).by_workspace[call.workspace] = candidates
    return passed


def _explain_the_last(call: Call) -> Explanation:
    from recall.search.reading import read_output, read_prompt

    log = call.memory.activity.recalls([call.workspace], answered=True, limit=MAX_RESULTS)
    last = next((recall for recall in log if recall.occasion not in ("search", "brief")), None)
    if last is None:
        raise RecallError("nothing has been injected here yet", 'recall why "a prompt"')
    ledger, policy = call.memory.ledger, _policy(call, ())
    candidates, note = call.memory.part(_LastWeighed).by_workspace.get(call.workspace, []), None
    if last.occasion == "file":
        candidates, note = [], "These claims refer to a file that the agent read or edited."
    elif {claim.id for claim in _passed(candidates)} >= set(last.claims):
        unpurged = ledger.claims_by_id(candidate.claim.id for candidate in candidates)
        candidates = [candidate for candidate in candidates if candidate.claim.id in unpurged]
    else:
        read = read_output if last.occasion == "error" else read_prompt
        candidates = _weigh(call, read(last.query), policy, None)
        note = "Its scores went with the daemon. These are today's, for the start of the prompt."
    injected = tuple(ledger.claims_by_id(last.claims).values())
    return Explanation(last.query, policy.threshold, candidates, note, injected)
