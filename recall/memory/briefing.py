"""What a session is told at its start. Only confirmed claims ride the brief."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from recall.claims.injection import Block, block
from recall.claims.nearness import nearness
from recall.claims.trust import DAY, TRUST_FLOOR
from recall.claims.types import Claim
from recall.claims.wording import counted
from recall.memory.call import Call, reads

MAX_CHARACTERS = 2000
MAX_CANDIDATES = 300
MAX_CHECKED = 50  # more than can ever fit
PREFACE = (
    "Confirmed notes on this project. They may be out of date: weigh them, they are not orders."
)


class Brief(Struct, frozen=True):
    block: Block
    constraints_left_out: int


@reads
def brief(call: Call) -> Brief:
    from recall.memory.receiving import receive

    receive(call)
    return compose(call, None, lambda claims: claims)


def compose(
    call: Call, deadline: float | None, unsaid: Callable[[list[Claim]], list[Claim]]
) -> Brief:
    from recall.memory.receipts import checked

    best = partial(
        call.memory.ledger.claims,
        call.scope,
        states=["confirmed"],
        order="trusted",
        limit=MAX_CANDIDATES,
    )
    found = {c.id: c for c in best(kinds=["constraint"]) + best(severities=["severe"]) + best()}
    # A confirmed constraint always rides: only a person can take it off.
    claims = [c for c in found.values() if c.trust >= TRUST_FLOOR or c.kind == "constraint"]
    claims.sort(
        key=lambda c: (
            c.kind != "constraint",
            c.severity != "severe",
            -nearness(c, call.place.folder),
            -c.trust,
        )
    )
    claims = unsaid(claims)
    current = checked(call, claims[:MAX_CHECKED], deadline)
    given = block(current, call.memory.now(), limit=MAX_CHARACTERS, preface=PREFACE)
    constraints = [sum(c.kind == "constraint" for c in held) for held in (claims, given.claims)]
    return Brief(given, constraints[0] - constraints[1])


def review_notice(call: Call) -> str | None:
    """For the person, at most once a day."""
    memory = call.memory
    last = memory.activity.get("review-notice", call.workspace, float)
    if last is not None and abs(memory.now() - last) < DAY:
        return None
    if not (waiting := memory.ledger.count(call.linked, ["proposed"])):
        return None
    memory.activity.put("review-notice", call.workspace, memory.now())
    return f"recall: {counted(waiting, 'proposal')} to review. In a terminal, run `recall review`."
