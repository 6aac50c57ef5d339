"""What was worked on, by session."""

from msgspec import Struct

from recall.claims.dates import minute
from recall.claims.types import Claim
from recall.memory.call import Call, reads

MAX_CLAIMS = 2000
MAX_RECALLS = 20_000
MAX_ASKS = 5
MAX_LEARNED = 20


class Sitting(Struct):
    """A session; or, for what was written outside one, an import or a day."""

    session: str | None
    batch: str | None
    started: float
    ended: float
    prompts: int = 0
    asks: list[str] = []  # the starts of its first prompts
    learned: list[Claim] = []
    more_learned: int = 0


@reads
def recent(call: Call, since: float, limit: int = 50) -> list[Sitting]:
    """The latest first."""
    sittings: dict[str, Sitting] = {}

    def sitting(at: float, session: str | None, batch: str | None = None) -> Sitting:
        key = session or batch or minute(at)[:10]
        found = sittings.setdefault(key, Sitting(session, batch, at, at))
        found.started, found.ended = min(found.started, at), max(found.ended, at)
        return found

    for recall in call.memory.activity.recalls(call.linked, since=since, limit=MAX_RECALLS)[::-1]:
        if recall.occasion == "prompt":
            asking = sitting(recall.at, recall.session)
            asking.prompts += 1
            if recall.query and len(asking.asks) < MAX_ASKS:
                asking.asks.append(recall.query)
    learned = call.memory.ledger.claims(call.linked, states=(), since=since, limit=MAX_CLAIMS)
    for claim in reversed(learned):
        learning = sitting(claim.created, claim.session, claim.batch)
        if len(learning.learned) < MAX_LEARNED:
            learning.learned.append(claim)
        else:
            learning.more_learned += 1
    return sorted(sittings.values(), key=lambda each: -each.ended)[:limit]
