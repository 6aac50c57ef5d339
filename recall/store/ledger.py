"""The append-only record of events, and the claims and registers that are projected from it.

An event and its effect on the projection commit together, and durably. Only `purge` erases.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Literal, get_args

import msgspec

from recall.claims.events import Asserted, Entry, Event, Purged, Register, Registered
from recall.claims.projection import project
from recall.claims.rules import identity
from recall.claims.types import LIVE_STATES, Claim, Kind, Origin, Severity, State
from recall.store import chain
from recall.store.database import Database
from recall.store.migrations import LEDGER

Order = Literal["newest", "oldest", "trusted"]
_ORDERS = {
    "newest": "created DESC, rowid DESC",
    "oldest": "created, rowid",
    "trusted": "trust DESC, created DESC",
}
# Each is spelled as in the partial index that serves it.
Subset = Literal["flagged", "in a line"]
_SUBSETS = {
    "flagged": """(instr(body, '"disputed":true') OR instr(body, '"asked_for":true')
        OR instr(body, '"conflicts":["'))""",
    "in a line": """(instr(body, '"topic":"') OR instr(body, '"replaces":"')
        OR instr(body, '"superseded_by":"'))""",
}
_ENTRIES = "SELECT position, at, workspace, claim, body FROM events JOIN payloads USING (position)"
_PAGE = 200
_IN = "IN (SELECT value FROM json_each(?))"
_decode_event: Callable[[bytes], Event] = msgspec.json.Decoder(Event).decode
_decode_claim = msgspec.json.Decoder(Claim).decode


class Ledger:
    def __init__(self, path: Path, now: Callable[[], float], *, writable: bool) -> None:
        self.database = Database(path, LEDGER, writable=writable, durable=True)
        self._now = now
        [(self._fingerprint_key,)] = self.database.read("SELECT key FROM fingerprint_key")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.database.transaction():
            yield

    def append(self, workspace: str, claim_id: str, event: Event) -> Claim:
        """Record an event, and return the claim as it then stands."""
        with self.database.transaction():
            entry = self._record(workspace, claim_id, event)
            claim = project([entry] if isinstance(event, Asserted) else self.history(claim_id))
            assert claim is not None, "an event needs a claim that was asserted and not purged"
            self._store(claim)
        return claim

    def purge(self, claim: Claim) -> None:
        """Erase a claim's payloads. Its text stays in free pages until `database.scrub()`."""
        fingerprint = self.fingerprint(claim.text)
        write = self.database.write
        with self.database.transaction():
            positions = "SELECT position FROM events WHERE claim=?"
            write(f"DELETE FROM payloads WHERE position IN ({positions})", (claim.id,))
            write("DELETE FROM claims WHERE id=?", (claim.id,))
            write("INSERT OR IGNORE INTO purged VALUES (?, ?)", (fingerprint, claim.workspace))
            self._record(claim.workspace, claim.id, Purged(fingerprint))

    def set_register(self, register: Register, key: str, value: str | None) -> None:
        write = self.database.write
        with self.database.transaction():
            self._record("", None, Registered(register, key, value))
            write("DELETE FROM registers WHERE register=? AND key=?", (register, key))
            if value is not None:
                write("INSERT INTO registers VALUES (?, ?, ?)", (register, key, value))

    def register(self, register: Register) -> Mapping[str, str]:
        sql = "SELECT key, value FROM registers WHERE register=?"
        return dict(self.database.read(sql, (register,)))

    def registered(self, register: Register, key: str) -> str | None:
        sql = "SELECT value FROM registers WHERE register=? AND key=?"
        return next((value for (value,) in self.database.read(sql, (register, key))), None)

    def claim(self, claim_id: str) -> Claim | None:
        return next(iter(self._claims("id=?", claim_id)), None)

    def claims_by_id(self, ids: Iterable[str]) -> dict[str, Claim]:
        return {claim.id: claim for claim in self._claims(f"id {_IN}", _listed(ids))}

    def starting_with(self, prefix: str) -> list[Claim]:
        return self._claims("id >= ? AND id < ?", prefix, prefix + "~")

    def claims(
        self,
        workspaces: Iterable[str],
        *,
        states: Collection[State] = LIVE_STATES,
        kinds: Collection[Kind] = (),
        origins: Collection[Origin] = (),
        severities: Collection[Severity] = (),
        subset: Subset | None = None,
        since: float | None = None,
        until: float | None = None,
        order: Order = "newest",
        limit: int = -1,
        offset: int = 0,
    ) -> list[Claim]:
        """An empty collection of states, kinds, origins or severities means all of them."""
        tests, values = [f"workspace {_IN}"], list[object]([_listed(workspaces)])
        # Given every column before the one that it sorts by, SQLite stops early at the limit.
        index, states = "claims_by_workspace", states or get_args(State)
        if order == "trusted":
            index = "claims_by_trust"
        elif kinds or origins:
            index = "claims_by_sort"
            kinds, origins = kinds or get_args(Kind), origins or get_args(Origin)
        chosen = {"state": states, "kind": kinds, "origin": origins, "severity": severities}
        for column, wanted in chosen.items():
            if wanted:
                tests.append(f"{column} {_IN}")
                values.append(_listed(wanted))
        for test, bound in (("created >= ?", since), ("created < ?", until)):
            if bound is not None:
                tests.append(test)
                values.append(bound)
        if subset:
            tests.append(_SUBSETS[subset])
        # The inner query sorts an index alone, so that only the bodies wanted are read.
        source = "claims" if subset else f"claims INDEXED BY {index}"
        sql = (
            "SELECT (SELECT body FROM claims WHERE rowid=chosen) FROM (SELECT rowid AS chosen "
            f"FROM {source} WHERE {' AND '.join(tests)} ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?)"
        )
        return self._decoded(sql, *values, limit, offset)

    def with_histories(self, workspace: str) -> Iterator[tuple[Claim, list[Entry]]]:
        """Every claim of the workspace, oldest first, read a few at a time."""
        rows = self.database.read("SELECT rowid FROM claims WHERE workspace=?", (workspace,))
        numbers = sorted(number for (number,) in rows)
        for start in range(0, len(numbers), _PAGE):
            page = self._claims(
                f"rowid {_IN} ORDER BY rowid", _listed(numbers[start : start + _PAGE])
            )
            histories = self.histories(claim.id for claim in page)
            yield from ((claim, histories[claim.id]) for claim in page)

    def reproject(self, claim_id: str) -> None:
        """Derive the claim from its history again, by this version's rules."""
        with self.database.transaction():
            if claim := project(self.history(claim_id)):
                self._store(claim)

    def mentioning(self, text: str) -> list[str]:
        """The claims in whose events the text stands."""
        sql = (
            "SELECT DISTINCT claim FROM payloads JOIN events USING (position) WHERE instr(body, ?)"
        )
        rows = self.database.read(sql, (msgspec.json.encode(text)[1:-1],))
        return [claim_id for (claim_id,) in rows if claim_id]

    def count(self, workspaces: Iterable[str], states: Collection[State] = LIVE_STATES) -> int:
        sql = f"SELECT count(*) FROM claims WHERE workspace {_IN} AND state {_IN}"
        return int(self.database.read(sql, (_listed(workspaces), _listed(states)))[0][0])

    def holding_text(self, workspaces: Collection[str], text: str) -> list[Claim]:
        found = self._claims("fingerprint=?", self.fingerprint(text))
        return [claim for claim in found if claim.workspace in workspaces]

    def holding_title(self, workspaces: Collection[str], title: str) -> list[Claim]:
        found = self._claims("title=?", _title_key(title))
        return [claim for claim in found if claim.workspace in workspaces and claim.live]

    def was_purged(self, workspaces: Collection[str], text: str) -> bool:
        sql = "SELECT workspace FROM purged WHERE fingerprint=?"
        rows = self.database.read(sql, (self.fingerprint(text),))
        return any(workspace in workspaces for (workspace,) in rows)

    def fingerprint(self, text: str) -> str:
        keyed = blake2b(identity(text).encode(), key=self._fingerprint_key, digest_size=12)
        return keyed.hexdigest()

    def history(self, claim_id: str) -> list[Entry]:
        return self._entries("claim=?", claim_id)

    def histories(self, ids: Iterable[str]) -> dict[str | None, list[Entry]]:
        found = defaultdict(list)
        for entry in self._entries(f"claim {_IN}", _listed(ids)):
            found[entry.claim].append(entry)
        return found

    def entries(self, workspaces: Iterable[str], since: float = 0) -> list[Entry]:
        return self._entries(f"workspace {_IN} AND at >= ?", _listed(workspaces), since)

    def changes(
        self, workspace: str, after: int, limit: int = 1000
    ) -> tuple[dict[str, Claim | None], int]:
        """The claims touched by the next events of a workspace, and the position reached.

        Each is as it stands now, or None if it was purged or has left the workspace.
        """
        sql = (
            "SELECT position, claim FROM events WHERE workspace=? AND position>? ORDER BY 1 LIMIT ?"
        )
        rows = self.database.read(sql, (workspace, after, limit))
        if not rows:
            return {}, after
        changed: dict[str, Claim | None] = {claim_id: None for _, claim_id in rows}
        for claim in self.claims_by_id(changed).values():
            if claim.workspace == workspace:
                changed[claim.id] = claim
        return changed, rows[-1][0]

    def position(self, workspace: str) -> int:
        """That of the workspace's latest event, or 0."""
        sql = "SELECT max(position) FROM events WHERE workspace=?"
        return self.database.read(sql, (workspace,))[0][0] or 0

    def hash_at(self, position: int) -> bytes | None:
        """Lets an index tell the ledger that it was built from, from a restored or replaced one."""
        rows = self.database.read("SELECT hash FROM events WHERE position=?", (position,))
        return rows[0][0] if rows else None

    def first_fault(self) -> str | None:
        """Check the file, the stored claims and the whole chain."""
        with self.database.reader() as connection:
            [(verdict,)] = connection.execute("PRAGMA quick_check(1)")
            if verdict != "ok":
                return str(verdict)
            for (body,) in connection.execute("SELECT body FROM claims"):
                self.database.decoded(_decode_claim, body)
            rows = connection.execute(
                "SELECT events.*, salt, body FROM events LEFT JOIN payloads USING (position) "
                "ORDER BY position"
            )
            return chain.first_fault(rows)

    def _record(self, workspace: str, claim_id: str | None, event: Event) -> Entry:
        last = self.database.read("SELECT position, hash FROM events ORDER BY 1 DESC LIMIT 1")
        position, previous = (last[0][0] + 1, last[0][1]) if last else (1, chain.START)
        salt, body = os.urandom(16), msgspec.json.encode(event)
        at, name = float(self._now()), type(event).__name__.lower()
        row = (position, at, name, workspace, claim_id, chain.digest(salt, body))
        write = self.database.write
        write("INSERT INTO events VALUES (?,?,?,?,?,?,?)", (*row, chain.link(previous, *row)))
        write("INSERT INTO payloads VALUES (?,?,?)", (position, salt, body))
        return Entry(position, at, workspace, claim_id, event)

    def _store(self, claim: Claim) -> None:
        self.database.write(
            "INSERT INTO claims VALUES (?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT (id) DO UPDATE SET "
            "workspace=excluded.workspace, state=excluded.state, trust=excluded.trust, "
            "body=excluded.body",
            (
                *(claim.id, claim.workspace, claim.state, claim.kind, claim.origin),
                *(claim.severity, claim.created, claim.trust, self.fingerprint(claim.text)),
                claim.title and _title_key(claim.title),
                msgspec.json.encode(claim),
            ),
        )

    def _entries(self, where: str, *values: object) -> list[Entry]:
        rows = self.database.read(f"{_ENTRIES} WHERE {where} ORDER BY position", values)
        return [
            Entry(position, at, workspace, claim, self.database.decoded(_decode_event, body))
            for position, at, workspace, claim, body in rows
        ]

    def _claims(self, where: str, *values: object) -> list[Claim]:
        return self._decoded(f"SELECT body FROM claims WHERE {where}", *values)

    def _decoded(self, sql: str, *values: object) -> list[Claim]:
        rows = self.database.read(sql, values)
        return [self.database.decoded(_decode_claim, body) for (body,) in rows]


def _listed(values: Iterable[str | int]) -> str:
    return msgspec.json.encode(list(values)).decode()


def _title_key(title: str) -> str:
    return identity(title).casefold()
