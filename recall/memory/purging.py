"""The only erasure: from the ledger, its free pages and WAL, the indexes, the log and snapshots."""

import re

from msgspec import Struct

from recall.claims.recalls import Recall
from recall.claims.types import Claim
from recall.memory.call import Call, writes
from recall.memory.states import Selection, selected

MAX_TEXTS_TRACED = 20  # tracing one reads the whole ledger
# Five letters in a row, or two characters of Chinese or Japanese.
_TELLING_WORD = r"\w{5}|[^\W\x00-\u2e7f]{2}"


class Purged(Struct, frozen=True):
    claims: list[Claim]
    also_in: list[str]  # other claims whose own words or evidence repeat the text


@writes
def purge(call: Call, selection: Selection) -> Purged:
    from recall.memory.drift import refs_ever, remove_unused_snapshots

    call.require_person("purge a claim")
    memory, ledger = call.memory, call.memory.ledger
    with ledger.transaction():
        claims = selected(call, selection)
        refs = [ref for claim in claims for ref in refs_ever(ledger.history(claim.id))]
        # The log goes first: once the claim is gone, nothing says what to look for in it.
        _erase_from_log(call, claims, whole_workspace=selection.everything)
        for claim in claims:
            memory.give_way()
            ledger.purge(claim)
    remove_unused_snapshots(call, purged=refs)
    for workspace in {claim.workspace for claim in claims}:
        memory.indexes.rebuild(workspace)
    ledger.database.scrub()
    memory.activity.database.scrub()
    traced = claims[:MAX_TEXTS_TRACED]
    return Purged(claims, sorted({other for c in traced for other in ledger.mentioning(c.text)}))


def _erase_from_log(call: Call, claims: list[Claim], *, whole_workspace: bool) -> None:
    """A query that shares one telling word goes too: losing a log line costs nothing."""
    ids, texts = {claim.id for claim in claims}, [claim.text for claim in claims]
    words = {word for claim in claims for word in _words(f"{claim.text} {claim.reason or ''}")}
    wordless = [text.casefold() for text in texts if not _words(text)]

    def is_tainted(recall: Recall) -> bool:
        return bool(
            (whole_workspace and recall.workspace == call.workspace)
            or ids.intersection(recall.claims)
            or words.intersection(_words(recall.query))
            or any(text in recall.query.casefold() for text in wordless)
        )

    call.memory.activity.forget(is_tainted, texts)


def _words(text: str) -> list[str]:
    return re.findall(f"(?=({_TELLING_WORD}))", text.casefold())
