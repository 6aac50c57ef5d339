"""The checks of `recall doctor` that look into the store."""

from msgspec import Struct

from recall.claims.rules import tidy
from recall.claims.wording import counted
from recall.memory import briefing, capturing
from recall.memory.call import Call, reads

PROBE_SESSION = "recall-doctor"  # its prompts are timed, and leave no trace


class Check(Struct, frozen=True):
    name: str
    detail: str
    cure: str | None = None  # set if, and only if, the check failed


@reads
def check_store(call: Call) -> list[Check]:
    checks = (_chain(call), _workspace(call), _brief(call), _memos(call))
    return [Check(each.name, tidy(each.detail), each.cure) for each in checks]


def _chain(call: Call) -> Check:
    ledger = call.memory.ledger
    if fault := ledger.first_fault():
        return Check("store", fault, "move the home aside, then: recall backup --restore FILE")
    return Check("store", f"the chain verifies, in {call.memory.home.ledger}")


def _brief(call: Call) -> Check:
    brief = briefing.brief(call)
    if left_out := brief.constraints_left_out:
        detail = f"it has no room for {counted(left_out, 'constraint')}"
        return Check("brief", detail, "shorten or retire some: recall list --kind constraint")
    size = f"{len(brief.block.text):,} of {briefing.MAX_CHARACTERS:,} characters"
    return Check("brief", f"{counted(len(brief.block.claims), 'claim')}, in {size}")


def _memos(call: Call) -> Check:
    return Check("memos", f"{capturing.malformed_memos(call):,} skipped as malformed")


def _workspace(call: Call) -> Check:
    memory = call.memory
    if memory.workspaces.is_excluded(call.place, memory.config.exclude):
        return Check("workspace", f"{call.place.root} is excluded by config.toml")
    paused = ", paused until `recall resume`" * memory.workspaces.is_paused(call.workspace)
    claims = counted(memory.ledger.count(call.scope), "live claim")
    return Check("workspace", f"{call.place.root}, {claims}{paused}")
