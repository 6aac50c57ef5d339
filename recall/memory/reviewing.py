"""The queue of what needs a person: disputed claims, proposals and possible conflicts."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from recall.claims import events
from recall.claims.documents import says
from recall.claims.types import Claim, Evidence
from recall.memory.call import Call, reads

DOCUMENTS = ("README.md", "README.rst", "README.txt", "README", "CLAUDE.md", "AGENTS.md")
MAX_DOCUMENT_BYTES = 1_000_000
MAX_CANDIDATES = 500  # of each sort; the next ones come as these are judged
MAX_RECALLS_COUNTED = 2000


class Item(Struct, frozen=True):
    claim: Claim
    why: Literal["disputed", "asked for", "possible conflict", "proposed"]
    evidence: list[Evidence]
    rivals: list[Claim]  # what it may conflict with, or would correct
    injections: int
    documented_in: str | None


class Queue(Struct, frozen=True):
    items: list[Item]
    proposals: int


@reads
def queue(call: Call, limit: int = 100, offset: int = 0) -> Queue:
    """Disputed claims first, then those that were asked for, then the most useful."""
    from recall.memory.receipts import checked

    ledger = call.memory.ledger
    log = call.memory.activity.recalls(call.linked, answered=True, limit=MAX_RECALLS_COUNTED)
    uses = Counter(i for recall in log if recall.occasion != "search" for i in recall.claims)
    found = [
        *ledger.claims(call.scope, subset="flagged", limit=MAX_CANDIDATES),
        *ledger.claims(call.linked, states=["proposed"], order="trusted", limit=MAX_CANDIDATES),
        *ledger.claims_by_id(i for i, _ in uses.most_common(MAX_CANDIDATES)).values(),
    ]
    claims = {c.id: c for c in found if c.live and c.workspace in call.scope}
    waiting = [
        c for c in claims.values() if c.state == "proposed" or c.disputed or _rivals(call, c)
    ]
    waiting.sort(
        key=lambda c: (not c.disputed, not c.asked_for, -uses[c.id], -c.recurrence, -c.trust)
    )
    documents = _documents(call)
    page = checked(call, waiting[offset : offset + limit])
    items = [_item(call, claim, uses[claim.id], documents) for claim in page]
    return Queue(items, ledger.count(call.linked, ["proposed"]))


def _item(call: Call, claim: Claim, injections: int, documents: dict[str, str]) -> Item:
    stated = (
        getattr(entry.event, "evidence", None) for entry in call.memory.ledger.history(claim.id)
    )
    rivals = _rivals(call, claim)
    return Item(
        claim,
        "disputed" if claim.disputed
        else "asked for" if claim.asked_for and claim.state == "proposed"
        else "possible conflict" if rivals
        else "proposed",
        [evidence for evidence in stated if evidence],
        rivals,
        injections,
        next((name for name, text in documents.items() if says(text, claim.text)), None),
    )  # fmt: skip


def _rivals(call: Call, claim: Claim) -> list[Claim]:
    """Confirming a claim says that it stands beside the conflicts known by then."""
    ledger = call.memory.ledger
    open_ids = [claim.replaces] if claim.replaces and claim.state == "proposed" else []
    for entry in ledger.history(claim.id) if claim.conflicts else ():
        if isinstance(entry.event, events.Conflicted):
            open_ids.append(entry.event.other)
        elif isinstance(entry.event, events.Confirmed):
            open_ids.clear()
    return (
        [other for other in ledger.claims_by_id(open_ids).values() if other.live]
        if open_ids
        else []
    )


def _documents(call: Call) -> dict[str, str]:
    texts = {}
    for name in DOCUMENTS:
        if (path := call.place.root / name).is_file():
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                texts[name] = file.read(MAX_DOCUMENT_BYTES)
    return texts
