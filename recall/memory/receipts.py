"""Refs: a file is hashed when the agent reads it, and checked whenever its claim is shown.

Every hash is computed here, from the file. Checking changes neither a claim's state nor its trust.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from recall.claims.types import Claim, Ref
from recall.memory.call import Call
from recall.memory.sources import Source, Trees
from recall.sources.reading import Content, Tree
from recall.sources.snapshots import blob_id, blobs_in_git, committed_blobs

MAX_FILES_AN_EVENT = 50
MAX_SURVEYED_CLAIMS = 20_000
_SURVEYED_AT_ONCE = 200
READINGS = "reading"  # the activity table's kind, keyed by session and absolute path


class Reading(Struct, frozen=True):
    """The last time that a session read or edited a file. Its blob may be unknown to git."""

    at: float
    ref: Ref


def note_files(call: Call, paths: Sequence[str]) -> None:
    """Hash the files that the session has just read or edited, before they can change."""
    if not (call.actor.session and call.memory.writable):
        return
    trees = Trees(call)
    absolute = (str(call.folder / path) for path in paths[:MAX_FILES_AN_EVENT])
    files = [
        source
        for path in absolute
        if (source := trees.locate(path)) and os.path.isfile(source.file)
    ]
    for source, content in _read(trees, files):
        key = f"{call.actor.session}\n{source.file}"
        call.memory.activity.put(READINGS, key, Reading(call.memory.now(), source.ref))
        if content and content.data is not None:
            call.memory.later(
                partial(_keep_if_uncommitted, trees, source, content), lane="snapshots"
            )


def readings(call: Call, session: str) -> dict[Path, Reading]:
    prefix = f"{session}\n"
    found = call.memory.activity.all(READINGS, Reading, prefix)
    return {Path(key.removeprefix(prefix)): reading for key, reading in found.items()}


def hashed_now(trees: Trees, files: Sequence[Source], *, keep: bool = True) -> list[Source]:
    """Each file as of now, with enough kept to show a difference later."""
    committed = set[str]().union(*(committed_blobs(*group) for group in _paths_by_tree(files)))
    hashed = []
    for source, content in _read(trees, files):
        if keep and content and source.ref.blob not in committed:
            trees.sources.snapshots.keep(content)
        hashed.append(source)
    return with_known_blobs(hashed)


def with_known_blobs(files: Sequence[Source]) -> list[Source]:
    known: set[str] = set()
    for tree in {tree for tree, _ in files}:
        known |= blobs_in_git(tree, (ref.blob for t, ref in files if t is tree and ref.blob))
    return [Source(t, ref if ref.blob in known else replace(ref, blob=None)) for t, ref in files]


def checked(call: Call, claims: Iterable[Claim], deadline: float | None = None) -> list[Claim]:
    """The claims, with each ref's status in the worktree in use."""
    claims = list(claims)
    resting = [claim for claim in claims if claim.refs]
    if not resting:
        return claims
    trees = Trees(call)
    checker = trees.sources.checker
    placed = {claim.id: [(trees.of(claim, ref), ref) for ref in claim.refs] for claim in resting}
    by_tree: dict[Tree, set[Ref]] = {}
    for tree, ref in (source for sources in placed.values() for source in sources):
        if tree:
            by_tree.setdefault(tree, set()).add(ref)
    statuses: dict[tuple[Tree | None, Ref], Ref] = {}
    for tree, refs in by_tree.items():
        if deadline is None:
            found = checker.check(tree, refs)
        else:
            found, undecided = checker.check_quickly(tree, refs, deadline)
            if undecided and call.memory.resident:
                key = (tree.root, undecided)
                call.memory.later(partial(checker.check, tree, undecided), lane="drift", key=key)
        statuses |= {(tree, ref): now for ref, now in found.items()}
    return [
        replace(claim, refs=tuple(statuses.get(source, source[1]) for source in placed[claim.id]))
        if claim.refs
        else claim
        for claim in claims
    ]


def survey(call: Call) -> None:
    """Hash large sources and follow moved ones now, so that prompts need only stat them."""
    from recall.store.subsets import citing

    ids = citing(call.memory.ledger, call.scope)[:MAX_SURVEYED_CLAIMS]
    for start in range(0, len(ids), _SURVEYED_AT_ONCE):
        claims = call.memory.ledger.claims_by_id(ids[start : start + _SURVEYED_AT_ONCE])
        checked(call, claims.values())
        call.memory.give_way()


def _read(trees: Trees, files: Sequence[Source]) -> Iterator[tuple[Source, Content | None]]:
    """Each file with its hash; or, if it may not be read, with only its name."""
    allowed = {tree: tree.readable(paths) for tree, paths in _paths_by_tree(files)}
    for tree, ref in files:
        content = tree.read(ref.path) if ref.path in allowed[tree] else None
        if content:
            trees.sources.checker.remember(tree, ref.path, content)
            blob = blob_id(content.data) if tree.in_git and content.data is not None else None
            ref = replace(ref, hash=content.hash, blob=blob, size=content.stamp.size)
        yield Source(tree, ref), content


def _keep_if_uncommitted(trees: Trees, source: Source, content: Content) -> None:
    if source.ref.blob not in committed_blobs(source.tree, [source.ref.path]):
        trees.sources.snapshots.keep(content)


def _paths_by_tree(files: Sequence[Source]) -> list[tuple[Tree, list[str]]]:
    trees = {tree for tree, _ in files}
    return [(tree, [ref.path for other, ref in files if other is tree]) for tree in trees]
