"""`.recall/` as the default branch holds it, read from git's objects and never from a working tree.

What is checked out makes no difference, and no link is followed. Nothing here goes online.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from recall.claims.errors import RecallError
from recall.host.git import git
from recall.team import layout

_CANDIDATES = (
    "refs/remotes/origin/HEAD",
    *(f"refs/heads/{name}" for name in ("main", "master", "trunk", "develop")),
)
_PLAIN_MODES = ("100644", "100755")
_BLOBS_AT_ONCE = 200


class Tip(Struct, frozen=True):
    """Where the default branch of one clone stands."""

    git_dir: str
    ref: str
    commit: str
    time: int

    @property
    def branch(self) -> str:
        return self.ref.split("/", 2)[-1]


class File(Struct, frozen=True, array_like=True, gc=False):
    path: str
    mode: str
    blob: str

    @property
    def is_folder(self) -> bool:
        return self.mode == "040000"


class UnreadableError(RecallError):
    """Git could not give what was asked for. That says nothing about the entry itself."""

    def __init__(self) -> None:
        super().__init__(f"git cannot read {layout.FOLDER} on the default branch", "git fetch")


def stamp(git_dir: Path) -> list[int]:
    """A value that changes whenever the default branch moves, found without starting git."""
    names = [*_CANDIDATES, "packed-refs", "reftable/tables.list"]
    try:
        pointer = (git_dir / _CANDIDATES[0]).read_bytes()
        names.append(os.fsdecode(pointer.removeprefix(b"ref:").strip()))
    except OSError:
        pass
    marks = []
    for name in names:
        try:
            status = os.stat(f"{git_dir}/{name}")
            marks.append(hash((status.st_ino, status.st_mtime_ns, status.st_size)))
        except (OSError, ValueError):
            marks.append(0)
    return marks


def default_tip(git_dir: Path) -> Tip | None:
    """`origin/HEAD`, else the local default branch. Never the branch that is checked out."""
    fields = "%(refname) %(objectname) %(committerdate:unix) %(symref)"
    listed = _git(str(git_dir), "for-each-ref", f"--format={fields}", *_CANDIDATES) or b""
    found = {line.split(" ")[0]: line.split(" ") for line in os.fsdecode(listed).splitlines()}
    for name in _CANDIDATES:
        if name in found:
            _, commit, time, target = found[name]
            return Tip(str(git_dir), target or name, commit, int(time or 0))
    return None


def leading(here: Tip, other: Tip) -> Tip:
    """Of two clones' default branches, the one that is further on."""
    for tip, rival in ((here, other), (other, here)):
        if _git(tip.git_dir, "merge-base", "--is-ancestor", rival.commit, tip.commit) is not None:
            return tip
    return here if here.time > other.time else other


def folder_version(tip: Tip) -> str:
    """Changes when anything in the folder does. Empty if there is no folder."""
    return _required(_git(tip.git_dir, "ls-tree", tip.commit, layout.FOLDER)).decode()


def files(tip: Tip) -> dict[str, File]:
    """What is directly in the folder and in `entries`, or the folder itself if it is none."""
    paths = (layout.FOLDER, f"{layout.FOLDER}/", f"{layout.ENTRIES}/")
    listed = _git(tip.git_dir, "ls-tree", "-z", tip.commit, *paths)
    rows = _required(listed).decode(errors="replace").split("\0")[:-1]
    layout.check_count(len(rows))
    found = {}
    for row in rows:
        about, path = row.split("\t", 1)
        mode, _type, blob = about.split(" ")
        found[path] = File(path, mode, blob)
    return found


def removed_entries(tip: Tip, since: str | None) -> list[File]:
    """Entries deleted or overwritten on the branch after the given commit, as they last stood."""
    options = ["--first-parent", "-m", "--no-renames", "--diff-filter=DMT", "--no-show-signature"]
    command = ["log", *options, "--raw", "--no-abbrev", "--format=", "--ignore-missing"]
    span = [tip.commit, f"^{since}"] if since else [tip.commit]
    listed = _git(tip.git_dir, *command, *span, "--", layout.ENTRIES) or b""
    removed = []
    for row in listed.decode(errors="replace").split("\n"):
        if row.startswith(":"):
            about, path = row[1:].split("\t", 1)
            mode, _new_mode, blob, *_ = about.split(" ")
            removed.append(File(path, mode, blob))
    return removed


def contents(tip: Tip, wanted: list[File]) -> Iterator[tuple[File, bytes | RecallError]]:
    """Each file's content, or why it is refused. An oversized file is never loaded."""
    for start in range(0, len(wanted), _BLOBS_AT_ONCE):
        batch = wanted[start : start + _BLOBS_AT_ONCE]
        readable = []
        for file, header in zip(batch, _cat(tip, "--batch-check", batch).splitlines(), strict=True):
            try:
                readable.append((file, _checked_size(file, header)))
            except RecallError as error:
                yield file, error
        output, end = _cat(tip, "--batch", [file for file, _ in readable]), 0
        for file, size in readable:
            begin = output.index(b"\n", end) + 1
            end = begin + size + 1
            yield file, output[begin : begin + size]


def _checked_size(file: File, header: bytes) -> int:
    if file.mode not in _PLAIN_MODES:
        raise RecallError(layout.NOT_A_FILE)
    if header.endswith(b" missing"):
        raise UnreadableError
    size = int(header.split()[-1])
    layout.check_size(file.path, size)
    return size


def _cat(tip: Tip, option: str, batch: list[File]) -> bytes:
    names = "".join(f"{file.blob}\n" for file in batch).encode()
    return _required(_git(tip.git_dir, "cat-file", option, stdin=names))


def _git(git_dir: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    # Naming the folder keeps git from climbing to an enclosing repository if this one is gone.
    return git(Path(git_dir), "--git-dir=.", *arguments, stdin=stdin)


def _required(output: bytes | None) -> bytes:
    if output is None:
        raise UnreadableError
    return output
