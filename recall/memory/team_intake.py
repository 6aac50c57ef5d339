"""Making the ledger agree with the team's entries and this user's trust.

An entry keeps its id and its words, and is never merged with a claim that says the same. Whatever
stops counting is withdrawn, and comes back if it counts again. A second run appends nothing.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from recall.claims import events
from recall.claims.errors import RecallError
from recall.claims.types import GLOBAL, Claim, Ref
from recall.memory.call import Call
from recall.memory.team_amendments import Amendments
from recall.memory.team_state import Received, trusted_signers
from recall.team import layout
from recall.team.admission import UNLISTED, check_entry, gist
from recall.team.entries import TeamEntry
from recall.team.survey import Heading, Survey, load

BATCH = 50  # entries in one transaction: a prompt or another write waits for no more than these
REMOVED = "its entry was removed from the default branch"
UNTRUSTED = "its signer is not trusted"

Item = TypeVar("Item")


class Intake:
    def __init__(self, call: Call, survey: Survey, last: Received, *, afresh: bool) -> None:
        """Unless it is `afresh`, an entry that counted last time and is unchanged is left alone."""
        self.call = call
        self.ledger = call.memory.ledger
        self.survey = survey
        self.last = last
        self.trusted = trusted_signers(call, survey.team)
        self.listed = {signer.handle for signer in survey.signers}
        invalid = {path: fault.cause for path, fault in survey.faults.items()}
        self.state = Received(survey, set(self.trusted), {}, invalid, set(last.applied))
        same_people = last.trusted == self.state.trusted and last.survey.signers == survey.signers
        self.afresh = afresh or not same_people

    def run(self) -> Received:
        amendments = Amendments(self.call, self.state, self.trusted)
        amendments.undo(self.last.trusted - self.state.trusted)
        self._admit(self._sort_out())
        # At once, or the next prompt finds the index behind and has to write to it itself.
        self.call.memory.index_later([self.call.workspace])
        self._withdraw()
        lapsed = [h for h in self.survey.lapsed if h.signer in self.listed]
        standing = [h for path, h in self.survey.entries.items() if self._counts(path)]
        binding = [h for h in (*standing, *lapsed) if h.target and h.signer in self.trusted]
        for batch in self._batches(self._admissible(amendments.due(binding))):
            amendments.apply(batch)
        amendments.mark_conflicts(binding)
        return self.state

    def _sort_out(self) -> list[Heading]:
        """Note what is invalid or waiting, and return the claims that are new."""
        new = []
        for batch in self._batches(filter(self._is_open, self.survey.entries.values())):
            held = self.ledger.claims_by_id(heading.id for heading in batch)
            for heading in batch:
                claim = held.get(heading.id)
                if fault := self._fault(heading, claim):
                    self.state.invalid[heading.file.path] = fault
                elif heading.signer not in self.trusted:
                    self.state.waiting[heading.file.path] = heading.signer
                elif claim:
                    self._reinstate(claim)
                elif not heading.retires and not self.ledger.history(heading.id):  # not purged
                    new.append(heading)
        return new

    def _is_open(self, heading: Heading) -> bool:
        path, last = heading.file.path, self.last
        set_aside = path in last.waiting or path in last.invalid
        return self.afresh or set_aside or last.survey.entries.get(path) != heading

    def _fault(self, heading: Heading, claim: Claim | None) -> str | None:
        if heading.signer not in self.listed:
            return UNLISTED
        if claim is None:
            return None
        if claim.workspace not in self.call.scope:
            return "its id belongs to a claim of another workspace"
        author = f"<{heading.signer.split()[0]}>"
        if gist(claim) != heading.gist or not (claim.signer or author).endswith(author):
            return "it is not the entry that was first signed under its id"
        return None

    def _admit(self, new: list[Heading]) -> None:
        done = 0
        for batch in self._batches(self._admissible(new)):
            with self.ledger.transaction():
                for heading, entry in batch:
                    signer = self.trusted[heading.signer]
                    signed = events.Signed(signer.label, signer.fingerprint)
                    for event in (self._asserted(entry), events.Confirmed(), signed):
                        self.ledger.append(self.call.workspace, entry.id, event)
            done += len(batch)
            self.call.progress(done, len(new))

    def _admissible(self, headings: list[Heading]) -> Iterator[tuple[Heading, TeamEntry]]:
        for heading, entry in load(self.survey.tip, headings):
            try:
                check_entry(entry, self.call.memory.redactor, self.call.place.root)
            except RecallError as error:
                if heading not in self.survey.lapsed:
                    self.state.invalid[heading.file.path] = error.cause
            else:
                yield heading, entry

    def _asserted(self, entry: TeamEntry) -> events.Asserted:
        assert entry.kind is not None
        return events.Asserted(
            entry.text,
            entry.kind,
            "team",
            title=entry.title,
            reason=entry.reason,
            when=entry.when,
            refs=tuple(Ref(ref.path, ref.hash, ref.blob) for ref in entry.refs),
            severity=entry.severity,
            topic=entry.topic,
            replaces=entry.replaces,
            dated=min(entry.date.timestamp(), self.call.memory.now()),
        )

    def _reinstate(self, claim: Claim) -> None:
        if claim.state == "archived":
            history = [entry.event for entry in events.in_force(self.ledger.history(claim.id))]
            shelvings = [e for e in history if isinstance(e, events.Archived | events.Withdrawn)]
            if isinstance(shelvings[-1], events.Withdrawn):
                self.ledger.append(claim.workspace, claim.id, events.Restored())

    def _withdraw(self) -> None:
        """A person's own claim needs nobody's trust: it goes only when its entry is removed."""
        just_gone = self.survey.gone - self.last.survey.gone
        not_in_use = [*self.state.waiting, *self.state.invalid, *just_gone]
        suspects = self.ledger.claims_by_id(map(layout.entry_id, not_in_use))
        if self.afresh:
            suspects |= {
                c.id: c for c in self.ledger.claims([self.call.workspace], origins=["team"])
            }
        leaving = []
        for claim in suspects.values():
            path = layout.entry_path(claim.id)
            here = claim.workspace == self.call.workspace
            if claim.origin == "team":
                goes = (here or claim.workspace == GLOBAL) and not self._counts(path)
            else:
                goes = here and bool(claim.signer) and path in just_gone
            if goes and claim.live:
                waiting = UNTRUSTED if path in self.state.waiting else REMOVED
                leaving.append((claim, self.state.invalid.get(path, waiting)))
        for batch in self._batches(leaving):
            with self.ledger.transaction():
                for claim, reason in batch:
                    self.ledger.append(claim.workspace, claim.id, events.Withdrawn(reason))

    def _counts(self, path: str) -> bool:
        set_aside = path in self.state.waiting or path in self.state.invalid
        return path in self.survey.entries and not set_aside

    def _batches(self, items: Iterable[Item]) -> Iterator[list[Item]]:
        remaining = iter(items)
        while batch := list(islice(remaining, BATCH)):
            self.call.memory.give_way()
            yield batch
