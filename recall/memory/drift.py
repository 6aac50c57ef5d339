"""Drift is shown, never resolved: only a person can say that a claim still holds."""

import time
from collections.abc import Collection

from msgspec import Struct

from recall.claims import events
from recall.claims.errors import RecallError
from recall.claims.types import GLOBAL, Claim, Ref
from recall.memory.call import Call, reads, writes
from recall.memory.receipts import checked, hashed_now
from recall.memory.sources import Source, Sources, Trees
from recall.sources.difference import Difference, difference
from recall.sources.reading import MAX_KEPT_BYTES, Tree, as_text

UNCITED_SNAPSHOT_DAYS = 14  # a session's lessons may be captured long after it read the file


class Change(Struct, frozen=True):
    """One source that is not as it was read. Where no lines can be shown, `remark` says why."""

    ref: Ref
    difference: Difference = Difference()
    remark: str | None = None


class Drifted(Struct, frozen=True):
    claim: Claim
    changes: tuple[Change, ...]


@reads
def drift(call: Call, claim_id: str | None = None) -> list[Drifted]:
    """The live claims here whose sources have drifted; or the one claim, drifted or not."""
    from recall.store.subsets import citing_claims

    if claim_id is None:
        claims = checked(call, citing_claims(call.memory.ledger, call.scope))
        claims = [claim for claim in claims if _drifted_refs(claim)]
    else:
        claims = checked(call, [call.claim(claim_id)])
    trees = Trees(call)
    compared: dict[tuple[Tree, Ref], Change] = {}

    def change(claim: Claim, ref: Ref) -> Change:
        tree = trees.of(claim, ref)
        # Making a claim global shares the claim, not the code of the project that it came from.
        if not (
            tree and (ref.vault or call.actor.person or trees.learned_in(claim) in call.linked)
        ):
            return Change(ref, remark="the file is in another workspace")
        if (tree, ref) not in compared:
            call.memory.give_way()
            compared[tree, ref] = _compared(trees.sources, tree, ref)
        return compared[tree, ref]

    return [Drifted(c, tuple(change(c, ref) for ref in _drifted_refs(c))) for c in claims]


@writes
def reaffirm(call: Call, claim_id: str) -> Claim:
    """Record the sources as they are now. The earlier refs stay in the claim's history."""
    call.require_person("reaffirm a claim")
    [claim] = checked(call, [call.claim(claim_id)])
    if not claim.live:
        raise RecallError(f"{claim.short_id} is {claim.state}", f"recall show {claim.short_id}")
    if not _drifted_refs(claim):
        return claim
    trees = Trees(call)
    refs: list[Ref] = []
    for ref in claim.refs:
        tree = trees.of(claim, ref)
        if tree is None or ref.status == "same":
            refs.append(ref)
        elif ref.status != "missing":
            now = Ref(ref.moved_to or ref.path, vault=ref.vault)
            refs += [source.ref for source in hashed_now(trees, [Source(tree, now)])]
    event = events.Reaffirmed(tuple(dict.fromkeys(refs)))
    return call.memory.ledger.append(claim.workspace, claim.id, event)


def remove_unused_snapshots(
    call: Call, *, purged: Collection[Ref] = (), dry_run: bool = False
) -> int:
    """Delete the snapshots that no claim, in any workspace or state, has ever referred to.

    Those that a session read lately are spared, unless they belong to the refs just purged.
    """
    snapshots = call.memory.part(Sources).snapshots
    stored = snapshots.last_read()
    if not stored:
        return 0
    workspaces = [*call.memory.workspaces.roots(), GLOBAL]
    wanted = {ref.hash for ref in refs_ever(call.memory.ledger.entries(workspaces))}
    erased = {ref.hash for ref in purged}
    recent = time.time() - UNCITED_SNAPSHOT_DAYS * 86_400
    unused = [h for h, at in stored.items() if h not in wanted and (h in erased or at < recent)]
    if not dry_run:
        snapshots.remove(unused)
    return len(unused)


def refs_ever(history: Collection[events.Entry]) -> list[Ref]:
    """Every ref in these entries, with those that a reaffirmation has since replaced."""
    citing = (events.Asserted, events.Reaffirmed)
    return [ref for e in history if isinstance(e.event, citing) for ref in e.event.refs]


def _drifted_refs(claim: Claim) -> list[Ref]:
    return [ref for ref in claim.refs if ref.status != "same"]


def _compared(sources: Sources, tree: Tree, ref: Ref) -> Change:
    if ref.status == "moved":
        return Change(ref)
    path = ref.moved_to or ref.path
    if ref.hash is None and ref.status == "missing":
        return Change(ref, remark="it was never read: the path is wrong, or the file is private")
    if ref.hash is None or not tree.readable([path]):
        return Change(ref, remark="the file is kept by name only")
    now: str | None = ""
    if ref.status == "changed":
        data = tree.start_of(path, MAX_KEPT_BYTES + 1)
        if data is None:
            return Change(ref, remark="it is no longer a file that can be read")
        if len(data) > MAX_KEPT_BYTES:
            return Change(ref, remark="the file is too large to compare")
        now = as_text(data)
    if now is None:
        return Change(ref, remark="the file is binary")
    then = sources.snapshots.text(tree, ref)
    if then is None:
        return Change(ref, remark="there is no copy here of the file as it was read")
    lines = difference(then, sources.redact(now))
    if ref.status == "changed" and not lines.hunks:
        return Change(ref, remark="only line endings, encoding or redacted text differ")
    return Change(ref, lines)
