"""The whole of maintenance. It archives and folds, which `restore` undoes, and erases no claim.

A protection overrides every drop. A second run straight after a first changes nothing.
"""

from collections import Counter, deque
from typing import TYPE_CHECKING

from msgspec import Struct

from recall.claims import events
from recall.claims.forgetting import day_of, has_faded, last_use, protection
from recall.claims.projection import project
from recall.claims.trust import DAY
from recall.claims.types import GLOBAL, Claim
from recall.memory.call import Call, reads, writes

if TYPE_CHECKING:
    from recall.memory.service import Memory

LOG_DAYS = 120  # `recall stats` looks back twelve weeks
TRIMMED_MARKS = ("session", "reading", "llm-turn", "llm-session", "llm-usage", "llm-tally")
COMPARED_BY_MEANING = 300
DROPS_A_TRANSACTION = 200
MAX_LISTED = 100
SPARSE_INDEX = 1.25  # rows for each live claim, from which an index is rebuilt


class Drop(Struct, frozen=True):
    claim: Claim
    under: str | None = None  # the claim that makes it redundant, if it did not fade
    held_back: str | None = None  # the protection that kept it


class Report(Struct):
    claims: int = 0
    rederived: int = 0  # whose stored trust or state was not what the ledger gives
    archived: int = 0
    folded: int = 0
    held_back: dict[str, int] = {}
    log_rows: int = 0
    snapshots: int = 0
    indexes_compacted: int = 0
    examples: list[Drop] = []


class Use(Struct):
    """What forgetting needs of a workspace's log, kept for after that is trimmed."""

    working_days: set[int] = set()
    recalled: dict[str, float] = {}
    compared_up_to: int = 0  # the ledger position


@reads
def preview(call: Call) -> Report:
    return _consolidate(call, dry_run=True)


@writes
def consolidate(call: Call) -> Report:
    return _consolidate(call, dry_run=False)


def _consolidate(call: Call, *, dry_run: bool) -> Report:
    from recall.memory.drift import remove_unused_snapshots

    memory, report = call.memory, Report()
    workspaces = [*memory.workspaces.roots(), GLOBAL]
    for done, workspace in enumerate(workspaces):
        call.progress(done, len(workspaces))
        _tend_workspace(memory, workspace, report, dry_run=dry_run)
    before = memory.now() - LOG_DAYS * DAY
    report.log_rows = memory.activity.trim(before, TRIMMED_MARKS, dry_run=dry_run)
    report.snapshots = remove_unused_snapshots(call, dry_run=dry_run)
    return report


def _tend_workspace(memory: "Memory", workspace: str, report: Report, *, dry_run: bool) -> None:
    use = _use_of(memory, workspace)
    position = memory.ledger.position(workspace)
    drops, live = _drops(memory, workspace, use, report, dry_run=dry_run)
    made = [drop for drop in drops if not drop.held_back]
    report.archived += sum(drop.under is None for drop in made)
    report.folded += sum(drop.under is not None for drop in made)
    held = Counter(drop.held_back for drop in drops if drop.held_back)
    report.held_back = dict(held + Counter(report.held_back))
    report.examples = (report.examples + drops)[:MAX_LISTED]
    changed = made or position != use.compared_up_to
    partitions = memory.indexes.partitions([workspace]) if changed else []
    sparse = any(part.row_count > SPARSE_INDEX * (live - len(made)) for part in partitions)
    report.indexes_compacted += sparse
    if dry_run:
        return
    _archive(memory, made)
    if sparse:
        memory.indexes.rebuild(workspace)
    use.compared_up_to = memory.ledger.position(workspace)
    memory.activity.put("use", workspace, use)
    memory.index_later([workspace])


def _use_of(memory: "Memory", workspace: str) -> Use:
    use = memory.activity.get("use", workspace, Use) or Use()
    for recall in memory.activity.recalls(memory.workspaces.linked(workspace)):
        use.working_days.add(day_of(recall.at))
        # A search lists claims whether or not they fit, so only its best one was used.
        for claim_id in recall.claims[:1] if recall.occasion == "search" else recall.claims:
            use.recalled[claim_id] = max(recall.at, use.recalled.get(claim_id, 0))
    return use


def _drops(
    memory: "Memory", workspace: str, use: Use, report: Report, *, dry_run: bool
) -> tuple[list[Drop], int]:
    """What has faded or is redundant, protected or not, and the number of live claims."""
    from recall.memory.redundancy import redundant

    live: list[tuple[Claim, float]] = []
    newest: deque[Claim] = deque(maxlen=COMPARED_BY_MEANING)
    restored = set()
    for stored, entries in memory.ledger.with_histories(workspace):
        memory.give_way()
        if (claim := project(entries)) is None:
            continue  # purged since the page was read
        history = events.in_force(entries)
        report.claims += 1
        report.rederived += claim != stored
        if claim != stored and not dry_run:
            memory.ledger.reproject(claim.id)
        use.working_days.add(day_of(history[0].at))
        newest.append(claim)
        if claim.live:
            live.append((claim, last_use(claim, history, use.recalled.get(claim.id, 0))))
        if any(isinstance(entry.event, events.Restored) for entry in history):
            restored.add(claim.id)
    now, days = memory.now(), sorted(use.working_days)
    drops = [
        Drop(claim, held_back=protection(claim, now))
        for claim, used in live
        if claim.state != "confirmed" and has_faded(claim, used, days)
    ]
    faded = {drop.claim.id for drop in drops if not drop.held_back}
    staying = [claim for claim, _ in live if claim.id not in faded]
    fresh = memory.ledger.position(workspace) != use.compared_up_to
    for claim, keeper in redundant(memory, staying, [c for c in newest if c.live and fresh]):
        held_back = protection(claim, now) or ("restored" if claim.id in restored else None)
        drops.append(Drop(claim, keeper.id, held_back))
    return drops, len(live)


def _archive(memory: "Memory", drops: list[Drop]) -> None:
    ledger = memory.ledger
    for start in range(0, len(drops), DROPS_A_TRANSACTION):
        with ledger.transaction():
            for drop in drops[start : start + DROPS_A_TRANSACTION]:
                memory.give_way()
                # Somebody may have confirmed it, or retired its keeper, since it was judged.
                keeper = ledger.claim(drop.under) if drop.under else drop.claim
                if ledger.claim(drop.claim.id) == drop.claim and keeper and keeper.live:
                    ledger.append(drop.claim.workspace, drop.claim.id, events.Archived(drop.under))
