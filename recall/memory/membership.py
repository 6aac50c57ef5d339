"""Joining a team, and choosing whose keys to trust. Only a person does either."""

import os
from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from recall.claims.errors import RecallError
from recall.host.git import deleted_since_commit
from recall.memory import team_state
from recall.memory.call import Call, writes
from recall.memory.receiving import catch_up, waiting_notice
from recall.memory.team_state import Received
from recall.team import branch, layout
from recall.team.entries import TeamEntry
from recall.team.folder import Folder
from recall.team.signers import Signer
from recall.team.signing import Member
from recall.team.survey import load

ENTRIES_SHOWN = 50  # of one signer, before the person is asked to trust them


class Invitation(Struct, frozen=True):
    root: bytes
    team: str | None  # None where this person would found it
    key_file: bytes


class Standing(Struct, frozen=True):
    """A key of the team, as this user sees it."""

    email: str
    name: str
    fingerprint: str
    trusted: bool
    you: bool
    new_key: bool  # not trusted, though another key under its address is
    listed: bool  # in the signers file on the default branch
    entries: int
    waiting: int

    @property
    def handle(self) -> str:
        return f"{self.email} {self.fingerprint}"


class Candidate(Struct, frozen=True):
    standing: Standing
    entries: list[TeamEntry]


class Status(Struct, frozen=True):
    team: str
    branch: str | None  # None until the folder reaches the default branch
    joined: bool
    signers: list[Standing]
    accepted: int = 0
    waiting: int = 0
    invalid: dict[str, str] = {}
    unmerged: list[str] = []  # files in this working tree that the default branch lacks
    missing: list[str] = []  # the ids of claims signed here, whose file is in neither
    deleted: list[str] = []  # files deleted from this working tree since its last commit


@writes
def invitation(call: Call) -> Invitation:
    call.require_person("join a team")
    state, member = _current(call), team_state.membership(call)
    team = (state and state.survey.team) or Folder(call.place.root).team_id()
    key_file = os.fsencode(call.memory.home.folder / "signing_key")
    if member and os.path.exists(member.key_file):
        key_file = member.key_file
    return Invitation(os.fsencode(call.place.root), team, key_file)


@writes
def join(call: Call, member: Member) -> Status:
    call.require_person("join a team")
    before = team_state.membership(call)
    since = before.since if before and before.team == member.team else call.memory.now()
    with call.memory.ledger.transaction():
        team_state.set_membership(call, replace(member, since=since))
        team_state.set_trust(call, member.team, member.signer, trusted=True)
    return status(call)


@writes
def status(call: Call) -> Status:
    state, member = _current(call), team_state.membership(call)
    team = team_state.team_here(call, state)
    if team is None and not (state and state.invalid):
        raise RecallError("this repository has no team", "recall team init")
    if call.actor.person:
        waiting_notice(call)  # they are looking at what it would tell them
    on_branch = {*state.survey.entries, *state.invalid, *state.survey.gone} if state else set()
    try:
        in_tree = Folder(call.place.root).paths_in(layout.ENTRIES)
    except RecallError:
        in_tree = []  # a link in place of the folder is for `verify` to report
    found = Status(
        team or "",
        None,
        joined=bool(member and member.team == team),
        signers=_standings(call, state, team),
        unmerged=[path for path in in_tree if path not in on_branch],
        missing=_signed_without_a_file(call, {*on_branch, *in_tree}),
        deleted=deleted_since_commit(call.place.root, layout.ENTRIES),
    )
    if state is None or not state.survey.version:
        return found
    set_aside = {*state.waiting, *state.invalid}
    return replace(
        found,
        branch=state.survey.tip.branch,
        accepted=len(state.survey.entries.keys() - set_aside),
        waiting=len(state.waiting),
        invalid=state.invalid,
    )


@writes
def candidates(call: Call, who: str | None) -> list[Candidate]:
    """The untrusted keys with that address or fingerprint (all, for None), and what they signed."""
    call.require_person("trust a signer")
    state, team = _merged_team(call)
    listed = [standing for standing in _standings(call, state, team) if standing.listed]
    named = [s for s in listed if who is None or _is_named(s.email, s.fingerprint, who)]
    if who and not named:
        raise RecallError(
            f"{who} is not in the signers file on {state.survey.tip.branch}",
            "git pull, then: recall team status",
        )
    found = []
    for standing in (standing for standing in named if not standing.trusted):
        theirs = [h for h in state.survey.entries.values() if h.signer == standing.handle]
        entries = [entry for _, entry in load(state.survey.tip, theirs[:ENTRIES_SHOWN])]
        found.append(Candidate(standing, sorted(entries, key=lambda entry: entry.date)))
    return found


@writes
def trust(call: Call, handles: list[str]) -> Status:
    """Trust exactly the keys that the person was shown. Returns once their entries are in use."""
    call.require_person("trust a signer")
    state, team = _merged_team(call)
    with call.memory.ledger.transaction():
        for signer in state.survey.signers:
            if signer.handle in handles:
                team_state.set_trust(call, team, signer, trusted=True)
    found = status(call)
    call.memory.indexes.catch_up(call.scope, call.progress)
    return found


@writes
def untrust(call: Call, who: str) -> list[Signer]:
    call.require_person("stop trusting a signer")
    _, team = _merged_team(call)
    trusted = team_state.trusted_signers(call, team).values()
    named = [signer for signer in trusted if _is_named(signer.email, signer.fingerprint, who)]
    if not named:
        raise RecallError(f"you do not trust {who} here", "recall team status")
    with call.memory.ledger.transaction():
        for signer in named:
            team_state.set_trust(call, team, signer, trusted=False)
    status(call)
    return named


def _signed_without_a_file(call: Call, files: set[str]) -> list[str]:
    from recall.store.subsets import signed_here

    signed = signed_here(call.memory.ledger, [call.workspace])
    return [claim_id for claim_id in signed if layout.entry_path(claim_id) not in files]


def _current(call: Call) -> Received | None:
    if call.place.git_dir is None:
        raise RecallError("team memory travels through git, and this is no repository", "git init")
    return catch_up(call)


def _merged_team(call: Call) -> tuple[Received, str]:
    state = _current(call)
    if state and state.survey.team:
        return state, state.survey.team
    if call.place.git_dir and branch.default_tip(call.place.git_dir) is None:
        raise RecallError("git names no default branch here", "git remote set-head origin --auto")
    raise RecallError("the default branch holds no team yet", "merge .recall/ into it, and pull")


def _is_named(email: str, fingerprint: str, who: str) -> bool:
    return who.strip().lower() == email or who.strip() == fingerprint


def _standings(call: Call, state: Received | None, team: str | None) -> list[Standing]:
    trusted, member = team_state.trusted_signers(call, team), team_state.membership(call)
    listed = {signer.handle: signer for signer in state.survey.signers} if state else {}
    entries = Counter(h.signer for h in state.survey.entries.values()) if state else Counter()
    waiting = Counter(state.waiting.values() if state else ())
    known = {signer.email for signer in trusted.values()}
    return [
        Standing(
            signer.email,
            signer.name,
            signer.fingerprint,
            trusted=handle in trusted,
            you=bool(member and member.signer.handle == handle),
            new_key=handle not in trusted and signer.email in known,
            listed=handle in listed,
            entries=entries[handle],
            waiting=waiting[handle],
        )
        for handle, signer in sorted((listed | trusted).items())
    ]
