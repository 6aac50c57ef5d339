"""The checks of `recall doctor` that look into the store."""

from msgspec import Struct

from recall.claims.wording import counted
from recall.memory.call import Call, reads

PROBE_SESSION = "recall-doctor"  # its prompts are timed, and leave no trace


class Check(Struct, frozen=True):
    name: str
    detail: str
    cure: str | None = None  # set if, and only if, the check failed


@reads
def check_store(call: Call) -> list[Check]:
    return [_chain(call), _workspace(call)]


def _chain(call: Call) -> Check:
    ledger = call.memory.ledger
    if fault := ledger.first_fault():
        return Check("store", fault, "move the home aside, then: recall backup --restore FILE")
    return Check("store", f"the chain verifies, in {call.memory.home.ledger}")


def _workspace(call: Call) -> Check:
    memory = call.memory
    if memory.workspaces.is_excluded(call.place, memory.config.exclude):
        return Check("workspace", f"{call.place.root} is excluded by config.toml")
    paused = ", paused until `recall resume`" * memory.workspaces.is_paused(call.workspace)
    claims = counted(memory.ledger.count(call.scope), "live claim")
    return Check("workspace", f"{call.place.root}, {claims}{paused}")
