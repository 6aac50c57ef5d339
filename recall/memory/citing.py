"""Which of the files that a draft names may become its refs."""

import os
from collections.abc import Sequence

from recall.claims.denylist import is_denylisted
from recall.claims.errors import RecallError
from recall.claims.rules import MAX_FILES, MAX_PATH
from recall.claims.types import Draft, Ref
from recall.host.git import ignored
from recall.memory import receipts
from recall.memory.call import Call
from recall.memory.scrubbing import scrub


class Citations:
    """Asks git about the files of all the drafts at once."""

    def __init__(self, call: Call, drafts: Sequence[Draft], *, unattended: bool) -> None:
        self._call = call
        self._unattended = unattended
        named = {name for draft in drafts for name in draft.files[:MAX_FILES]}
        self._paths = {name: self._relative(name) for name in named}
        inside = [path for path in self._paths.values() if path]
        self._ignored = ignored(call.place.root, inside) if call.place.git_dir else set()

    def refs(self, draft: Draft) -> tuple[Ref, ...]:
        readable, by_name = [], []
        for path in dict.fromkeys(filter(None, map(self._paths.get, draft.files))):
            if scrub(self._call, path) != path:
                continue
            if is_denylisted(path, self._call.memory.config.redaction.files):
                by_name.append(Ref(path))
            elif path not in self._ignored:
                readable.append(path)
            elif self._unattended:
                by_name.append(Ref(path))
            else:
                raise RecallError(f"git ignores {path}, so it cannot be a ref", "leave it out")
        return (*receipts.refs_for(self._call, readable, draft.text), *by_name)

    def _relative(self, name: str) -> str | None:
        """The path from the workspace's root, or None if it lies outside."""
        if not name.strip() or "\0" in name or len(name) > MAX_PATH:
            return None
        root, name = self._call.place.root, os.path.expanduser(name.strip())
        path = self._call.folder / name
        if not os.path.lexists(path) and os.path.lexists(root / name):
            path = root / name
        # A link keeps its own name; only the folders above it are resolved.
        resolved = os.path.join(os.path.realpath(path.parent), path.name)
        relative = os.path.relpath(resolved, root)
        return None if relative == "." or relative.split("/")[0] == ".." else relative
