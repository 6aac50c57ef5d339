"""Finding claims: for a search, and for the moments at which a hook may speak.

A search ranks every live claim. The hooks get at most a few, and only those that pass the gate.
Each stage looks at the deadline, and keywords answer alone if there is no time for the model.
"""

import os
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from recall.claims.errors import RecallError
from recall.claims.recalls import Recall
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
    from recall.memory.receipts import checked
    from recall.search.ranking import rank
    from recall.search.reading import read_prompt

    claims = rank(sources, read_prompt(query), memory.indexes.embedder(), call.place.folder, limit)
    if memory.writable and call.linked:
        _log_search(call, query, claims, began)
    here = {
        claim.id: claim for claim in checked(call, [c for c in claims if c.workspace in call.scope])
    }
    return [here.get(claim.id, claim) for claim in claims]


@reads
def why(call: Call, prompt: str | None = None) -> Explanation:
    """How the gate judges a prompt now: the one given, or that of the last injection."""
    from recall.search.reading import read_output, read_prompt

    policy, occasion = _policy(call, ()), "prompt"
    injected: tuple[Claim, ...] = ()
    candidates: list[Weighed] = []
    if prompt is None:
        last = _last_injection(call)
        prompt, occasion = last.query, last.occasion
        injected = tuple(call.memory.ledger.claims_by_id(last.claims).values())
    reading = read_output(prompt) if occasion == "error" else read_prompt(prompt)
    note = _reason_for_silence(prompt, reading)
    if occasion == "file":
        note = "These claims refer to a file that the agent read or edited."
    if note is None:
        candidates = _weigh(call, reading, policy, None, every_claim=True)
        if candidates and all(candidate.cosine is None for candidate in candidates):
            note = "Keywords alone judged this: the model is missing, or cannot read this script."
    return Explanation(reading.ask or reading.paste, policy.threshold, candidates, note, injected)


def for_prompt(call: Call, prompt: str, seen: Collection[str], deadline: float) -> list[Claim]:
    from recall.search.reading import read_prompt

    with call.memory.timings.stage("read"):
        reading = read_prompt(prompt)
    if _reason_for_silence(prompt, reading):
        call.memory.timings.count("chatter")
        return []
    return _injected(_weigh(call, reading, _policy(call, seen), deadline))


def for_error(call: Call, error: str, seen: Collection[str], deadline: float) -> list[Claim]:
    from recall.search.reading import read_output

    reading = read_output(error)
    return _injected(_weigh(call, reading, _policy(call, seen), deadline)) if reading.terms else []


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
    return _injected(select(candidates, policy, {}))


def _weigh(
    call: Call,
    reading: "Reading",
    policy: "Policy",
    deadline: float | None,
    *,
    every_claim: bool = False,
) -> list[Weighed]:
    """Claims already told stay among the candidates, or the runner-up would seem the best."""
    from recall.search.gate import SHORTLISTED
    from recall.search.rerank import embed_reading, match
    from recall.search.selection import weigh
    from recall.search.shortlist import Shortlist

    def time_left() -> float:
        return float("inf") if deadline is None else deadline - time.monotonic()

    indexes, timings = call.memory.indexes, call.memory.timings
    bar = (False, 0.0) if every_claim else (policy.confirmed_only, TRUST_FLOOR)
    sources = [(part, part.eligible(*bar)) for part in indexes.partitions(call.scope, deadline)]
    if not sources or time_left() < 0:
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


def _policy(call: Call, seen: Collection[str]) -> "Policy":
    from recall.search.gate import shipped_weights
    from recall.search.selection import Policy

    config = call.memory.config
    threshold = shipped_weights().threshold if config.threshold is None else config.threshold
    return Policy(threshold, config.inject == "confirmed", seen, call.place.folder)


def _injected(candidates: list[Weighed]) -> list[Claim]:
    return [candidate.claim for candidate in candidates if candidate.verdict == "injected"]


def _last_injection(call: Call) -> Recall:
    for recall in call.memory.activity.recalls([call.workspace], answered=True, limit=1000):
        if recall.occasion not in ("search", "brief"):
            return recall
    raise RecallError("nothing has been injected here yet", 'recall why "a prompt"')


def _log_search(call: Call, query: str, claims: list[Claim], began: float) -> None:
    from recall.memory.scrubbing import excerpt

    recall = Recall(
        at=call.memory.now(),
        workspace=call.workspace,
        door=call.actor.door,
        occasion="search",
        query=excerpt(call, query),
        claims=tuple(claim.id for claim in claims),
        session=call.actor.session,
        milliseconds=round((time.monotonic() - began) * 1000, 2),
    )
    call.memory.activity.log(recall)
