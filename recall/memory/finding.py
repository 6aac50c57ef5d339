"""Looking through claims while typing. The work is bounded, and nothing is logged as a search."""

from msgspec import Struct

from recall.claims.types import LIVE_STATES, Claim
from recall.memory.browsing import Filter, list_claims
from recall.memory.call import MIN_ID_PREFIX, Call, reads

PAGE = 50
MAX_WORDS = 20
MAX_SCANNED = 1000  # the newest; they are found by a part of a word, and in any state
MAX_RANKED = 100
MAX_RELATED = 5


class Found(Struct, frozen=True):
    claims: list[Claim]  # they hold every word
    related: list[Claim]  # they are only near in meaning
    more: bool


@reads
def find(call: Call, query: str, wanted: Filter, drifted: bool = False, page: int = 0) -> Found:
    """With no query, newest first."""
    from recall.memory.receipts import checked

    words, start = query.casefold().split()[:MAX_WORDS], page * PAGE
    if not words and not drifted:
        listed = list_claims(call, wanted, PAGE + 1, start)
        return Found(listed[:PAGE], [], len(listed) > PAGE)
    ranked = [] if drifted else [c for c in _ranked(call, query, wanted) if _passes(c, wanted)]
    scanned = _drifted(call) if drifted else _newest(call, wanted)
    if len(words) == 1 and len(words[0]) >= MIN_ID_PREFIX and not drifted:
        scanned += [
            c for c in call.memory.ledger.starting_with(words[0]) if c.workspace in call.scope
        ]
    holding = {c.id: c for c in ranked + scanned if _passes(c, wanted) and _holds(c, words)}
    more = len(holding) > start + PAGE
    related = [] if more else [c for c in ranked if c.id not in holding][:MAX_RELATED]
    return Found(checked(call, [*holding.values()][start:][:PAGE]), checked(call, related), more)


def _ranked(call: Call, query: str, wanted: Filter) -> list[Claim]:
    from recall.search.ranking import rank
    from recall.search.reading import read_prompt

    if wanted.states and set(LIVE_STATES).isdisjoint(wanted.states):
        return []
    indexes = call.memory.indexes
    sources = [(part, part.eligible()) for part in indexes.partitions(call.scope)]
    if not sources:
        return []
    return rank(sources, read_prompt(query), indexes.embedder(), call.place.folder, MAX_RANKED)


def _newest(call: Call, wanted: Filter) -> list[Claim]:
    return call.memory.ledger.claims(
        call.scope,
        states=wanted.states,
        kinds=wanted.kinds,
        origins=wanted.origins,
        limit=MAX_SCANNED,
    )


def _drifted(call: Call) -> list[Claim]:
    from recall.memory.receipts import checked
    from recall.store.subsets import citing

    ledger = call.memory.ledger
    claims = checked(call, ledger.claims_by_id(citing(ledger, call.scope)[:MAX_SCANNED]).values())
    drifted = [claim for claim in claims if any(ref.status != "same" for ref in claim.refs)]
    return sorted(drifted, key=lambda claim: -claim.created)


def _passes(claim: Claim, wanted: Filter) -> bool:
    return (
        (not wanted.states or claim.state in wanted.states)
        and (not wanted.kinds or claim.kind in wanted.kinds)
        and (not wanted.origins or claim.origin in wanted.origins)
    )


def _holds(claim: Claim, words: list[str]) -> bool:
    paths = [ref.path for ref in claim.refs]
    parts = (claim.text, claim.title, claim.reason, claim.topic, *claim.when, *paths)
    text = "\n".join(filter(None, parts)).casefold()
    return all(word in text for word in words) or (
        len(words[0]) >= MIN_ID_PREFIX and claim.id.startswith(words[0])
    )
