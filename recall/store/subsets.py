"""The few claims that have refs, votes or a signature, found without decoding all the others."""

from collections.abc import Iterable

import msgspec

from recall.claims.types import Claim
from recall.store.ledger import Ledger

_HERE = "workspace IN (SELECT value FROM json_each(?))"


def citing(ledger: Ledger, workspaces: Iterable[str]) -> list[str]:
    """The ids of the live claims that have refs, newest first."""
    sql = (
        f"SELECT id FROM claims WHERE {_HERE} AND state IN ('proposed', 'confirmed') "
        """AND instr(body, '"refs":[{') ORDER BY created DESC"""
    )
    return _ids(ledger, sql, workspaces)


def citing_claims(ledger: Ledger, workspaces: Iterable[str]) -> list[Claim]:
    ids = citing(ledger, workspaces)
    found = ledger.claims_by_id(ids)
    return [found[claim_id] for claim_id in ids if claim_id in found]


def signed_here(ledger: Ledger, workspaces: Iterable[str]) -> list[str]:
    """The ids of the confirmed claims that this person has shared."""
    sql = (
        f"SELECT id FROM claims WHERE {_HERE} AND state = 'confirmed' AND origin != 'team' "
        """AND instr(body, '"signer":"')"""
    )
    return _ids(ledger, sql, workspaces)


def voted_on(ledger: Ledger, workspaces: Iterable[str]) -> list[str]:
    sql = f"SELECT DISTINCT claim FROM events WHERE {_HERE} AND name = 'voted'"
    return _ids(ledger, sql, workspaces)


def _ids(ledger: Ledger, sql: str, workspaces: Iterable[str]) -> list[str]:
    listed = msgspec.json.encode(list(workspaces)).decode()
    return [claim_id for (claim_id,) in ledger.database.read(sql, (listed,))]
