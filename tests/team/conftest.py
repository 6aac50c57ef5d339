from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from recall.team.entries import SharedRef, TeamEntry


@pytest.fixture(scope="session")
def key():
    return Ed25519PrivateKey.from_private_bytes(bytes(range(32)))


@pytest.fixture(scope="session")
def entry():
    return TeamEntry(
        id="a" * 32,
        team="b" * 32,
        signer="author@example.com",
        name="The Author",
        date=datetime(2026, 3, 1, tzinfo=UTC),
        kind="decision",
        reason='The pool says "no" above 20.',
        when=("too many connections", "调整连接池"),
        refs=(SharedRef("db/pool.py", "c" * 64),),
        text="Cap the pool at 20.\n\n```\nPOOL=20\n```",
    )
