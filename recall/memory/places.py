"""Listing, linking and pausing workspaces."""

from pathlib import Path

from msgspec import Struct

from recall.claims.errors import RecallError
from recall.memory.call import MIN_ID_PREFIX, Call, reads, writes


class Workspace(Struct, frozen=True):
    id: str
    root: Path
    claims: int
    current: bool
    paused: bool
    linked: list[str]


@reads
def list_workspaces(call: Call) -> list[Workspace]:
    workspaces = call.memory.workspaces
    return [
        Workspace(
            workspace,
            root,
            claims=call.memory.ledger.count([workspace]),
            current=workspace == call.workspace,
            paused=workspaces.is_paused(workspace),
            linked=workspaces.linked(workspace)[1:],
        )
        for workspace, root in sorted(workspaces.roots().items(), key=lambda pair: pair[1])
    ]


@writes
def link(call: Call, other: str) -> None:
    """From now on this workspace, the other and all that are linked to either share one memory."""
    call.require_person("link workspaces")
    ledger, workspaces = call.memory.ledger, call.memory.workspaces
    here, there = call.workspace, _named(call, other)
    if here == there:
        raise RecallError(f"{other} is this workspace", "recall workspace list")
    with ledger.transaction():
        members = {*workspaces.linked(here), *workspaces.linked(there)}
        group = f"{here}@{ledger.position('')}"  # never that of an earlier, dissolved group
        for member in members:
            ledger.set_register("link", member, group)


@writes
def unlink(call: Call) -> None:
    call.require_person("unlink a workspace")
    if len(call.linked) == 1:
        raise RecallError("this workspace is linked to no other", "recall workspace list")
    call.memory.ledger.set_register("link", call.workspace, None)


@writes
def set_paused(call: Call, paused: bool) -> None:
    if paused != call.memory.workspaces.is_paused(call.workspace):
        call.memory.ledger.set_register("pause", call.workspace, "paused" if paused else None)


def _named(call: Call, name: str) -> str:
    workspaces = call.memory.workspaces
    if (folder := call.folder / name).is_dir():
        return workspaces.bind(workspaces.locate(folder))
    found = [known for known in workspaces.roots() if known.startswith(name.lower())]
    if len(found) != 1 or len(name) < MIN_ID_PREFIX:
        raise RecallError(
            f"{name} is neither a folder nor a workspace's id", "recall workspace list"
        )
    return found[0]
