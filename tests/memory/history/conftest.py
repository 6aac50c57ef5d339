import re

import pytest

from recall.api import history
from recall.api.history import HistoryFilter
from recall.host.actor import agent_homes
from tests.harness import contents
from tests.transcripts import Session


@pytest.fixture
def past(scratch, project, clock):
    """Makes a session where Claude Code would keep it."""

    def session(name="one", cwd=project):
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
        return Session(scratch / "user/.claude/projects" / slug, name, cwd=cwd, clock=clock)

    return session


@pytest.fixture
def ask(local):
    def hits(query, *, limit=5, session=None, folder=None, person=False, **wanted):
        who = {"session": session, "folder": folder, "person": person}
        local.run(history.index_past, agent_homes(), **who)
        found = local.run(history.search_history, query, limit, HistoryFilter(**wanted), **who)
        return found.hits

    return hits


@pytest.fixture
def on_disk(home):
    """Every byte that history has stored."""
    return lambda: b"".join(contents(home.history).values()).lower()
