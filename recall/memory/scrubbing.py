"""Making text fit to store: no credential, and no path of this machine."""

import os
import time
from collections.abc import Callable
from functools import partial

from recall.claims.rules import tidy, with_portable_paths
from recall.host.files import append_line
from recall.host.git import has_object
from recall.memory.call import Call

EXCERPT = 200
# A credential that starts inside an excerpt ends inside this much, so the cut cannot hide it.
EXCERPT_WINDOW = 20_000


def scrub(call: Call, text: str) -> str:
    """Redact the text, noting each rule that fired, and make its paths portable."""
    return _portable(call, _redacted(call, text, partial(_git_knows, call)))


def excerpt(call: Call, text: str) -> str:
    """The start of a query, fit for the activity log. Git is not asked, as this is the hot path."""
    return _portable(call, _redacted(call, text[:EXCERPT_WINDOW]))[:EXCERPT]


def _redacted(call: Call, text: str, git_knows: Callable[[str], bool] | None = None) -> str:
    redacted = call.memory.redactor.redact(tidy(text), git_knows)
    if redacted.rules and call.memory.writable:
        _log_redactions(call, redacted.rules)
    return redacted.text


def _portable(call: Call, text: str) -> str:
    if "/" not in text:
        return text
    root = str(call.place.root)
    # The caller may know the root by another name, through a symbolic link.
    as_called = str(call.folder).removesuffix(call.place.folder).rstrip("/")
    roots = {root, as_called} if os.path.realpath(as_called or "/") == root else {root}
    return with_portable_paths(text, sorted(roots, key=len, reverse=True), os.path.expanduser("~"))


def _git_knows(call: Call, object_id: str) -> bool:
    return call.place.git_dir is not None and has_object(call.place.root, object_id)


def _log_redactions(call: Call, rules: tuple[str, ...]) -> None:
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(call.memory.now()))
    who = f"{call.actor.door}\t{ascii(call.actor.session or '-')[1:-1]}"
    append_line(call.memory.home.redaction_log, "\n".join(f"{at}\t{rule}\t{who}" for rule in rules))
