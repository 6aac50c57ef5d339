"""What stands around a claim on a page: the workspaces to choose from, and a person's votes."""

from pathlib import Path

from msgspec import Struct

from recall.claims import events
from recall.memory.call import Call, reads
from recall.memory.feedback import Injection, injections


class Whereabouts(Struct, frozen=True):
    workspace: str
    root: Path
    paused: bool
    roots: dict[str, Path]  # of every workspace


class Rated(Struct, frozen=True):
    injection: Injection
    votes: dict[str, str]  # the person's, by claim


@reads
def whereabouts(call: Call) -> Whereabouts:
    workspaces = call.memory.workspaces
    paused = workspaces.is_paused(call.workspace)
    return Whereabouts(call.workspace, call.place.root, paused, workspaces.roots())


@reads
def rated_injections(call: Call, limit: int) -> list[Rated]:
    """Newest first."""
    latest = injections(call, limit)
    histories = call.memory.ledger.histories({c.id for each in latest for c in each.claims})
    votes = {
        (entry.claim, entry.event.occasion): entry.event.vote
        for history in histories.values()
        for entry in history
        if isinstance(entry.event, events.Voted) and entry.event.by_person
    }
    return [
        Rated(
            each,
            {c.id: vote for c in each.claims if (vote := votes.get((c.id, repr(each.recall.at))))},
        )
        for each in latest
    ]
