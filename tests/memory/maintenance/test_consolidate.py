"""Forgetting never kills a true thing, and the ledger alone explains every claim."""

import itertools
import sqlite3
from contextlib import closing, suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.api import maintenance, review, write
from recall.api.review import Edit, Selection
from recall.claims import events, projection
from recall.claims.errors import RecallError
from recall.claims.forgetting import protection
from recall.claims.recalls import Recall
from recall.claims.types import Draft
from recall.host.home import Home
from tests.harness import Clock, InProcess, contents


def work_for(local, clock, days, recalled=()):
    workspace = local.call().workspace
    with local.memory.activity.database.transaction():
        for _ in range(days):
            clock.advance(1)
            log = Recall(
                at=clock(), workspace=workspace, door="hook", occasion="prompt", claims=recalled
            )
            local.memory.activity.log(log)


def live(local):
    return {claim.text for claim in local.memory.ledger.claims(local.call().scope)}


def test_a_claim_fades_by_its_severity_and_only_while_somebody_works(local, clock):
    for severity in ("low", "normal", "high"):
        local.add(f"Of {severity} severity.", severity=severity)
    used = local.add("Recalled every day.", severity="low")
    clock.advance(1000)
    assert local.run(maintenance.consolidate).archived == 0
    work_for(local, clock, 15, (used.id,))
    assert local.run(maintenance.consolidate).archived == 1
    work_for(local, clock, 50, (used.id,))
    local.run(maintenance.consolidate)
    assert live(local) == {"Of high severity.", "Recalled every day."}
    assert local.add("Of low severity.", session="later").state == "proposed"


def test_the_report_says_what_was_held_back_and_why(local, clock):
    local.add("Asked for.", asked_for=True, severity="low")
    doubted = local.add("Doubted.", severity="low")
    local.run(review.vote, "bad", doubted.id, person=True)
    local.add("By hand.", person=True, severity="low")
    work_for(local, clock, 200)
    report = local.run(maintenance.consolidate)
    assert report.held_back == {"asked for": 1, "disputed, so a person must judge it": 1}
    assert (report.archived, len(live(local))) == (0, 3)
    assert report.log_rows > 0


def test_a_redundant_claim_folds_reversibly_and_a_near_miss_does_not(local):
    keeper = local.add("The integration tests need a running Redis server.", person=True)
    again = local.add("Integration tests need a running `Redis` server")
    local.add("The API is rebuilt nightly.")
    local.add("The API was rebuilt nightly.")
    assert local.run(maintenance.consolidate).folded == 1
    assert local.memory.ledger.claim(again.id).folded_under == keeper.id
    local.run(review.restore, Selection(again.id))
    assert local.run(maintenance.consolidate).held_back == {"restored": 1}
    assert len(live(local)) == 4


def test_a_restore_that_was_undone_does_not_hold_a_claim_back(local):
    local.add("The integration tests need a running Redis server.", person=True)
    again = local.add("Integration tests need a running `Redis` server")
    ledger = local.memory.ledger
    ledger.append(again.workspace, again.id, events.Restored())
    ledger.append(again.workspace, again.id, events.Undone((ledger.position(again.workspace),)))
    assert local.run(maintenance.consolidate).folded == 1


@pytest.mark.parametrize("weightier", [{"severity": "high"}, {"kind": "constraint"}])
def test_a_claim_is_not_folded_under_one_that_counts_for_less(local, weightier):
    local.add("The integration tests need a running Redis server.", severity="low")
    local.add("Integration tests need a running `Redis` server", **weightier)
    assert local.run(maintenance.consolidate).folded == 0


def test_a_dry_run_gives_the_same_report_and_changes_no_byte(home, local, clock, recall):
    local.add("Tests need Redis.")
    local.add("tests need Redis")
    local.add("Soon forgotten.", severity="low")
    work_for(local, clock, 20)
    local.close()

    before = contents(home.folder)
    preview = recall("consolidate", "--dry-run").stdout
    assert contents(home.folder) == before
    assert recall("consolidate").stdout == preview
    assert len(recall.json("list")) == 1


def test_a_stored_claim_that_disagrees_with_the_ledger_is_derived_anew(home, local):
    claim = local.add("Tests need Redis.")
    with closing(sqlite3.connect(home.ledger)) as connection, connection:
        wrong = msgspec.json.encode(msgspec.structs.replace(claim, trust=0.1))
        connection.execute("UPDATE claims SET body = ?", (wrong,))
    assert local.run(maintenance.consolidate).rederived == 1
    assert local.memory.ledger.claim(claim.id) == claim


TEXTS = ("Tests need Redis.", "tests need redis", "Deploys need the VPN.", "Never use npm.")
ACTS = (
    "add",
    "add",
    "good",
    "bad",
    "corroborate",
    "confirm",
    "correct",
    "retire",
    "restore",
    "purge",
    "work",
    "consolidate",
)
steps = st.tuples(st.sampled_from(ACTS), st.integers(0, 11), st.booleans())
numbers = itertools.count()


def perform(local, clock, act, number, person):
    claims = local.memory.ledger.claims(local.call().scope, states=())
    target = claims[number % len(claims)].id if claims else "none"
    text, severity = TEXTS[number % 4], ("low", "low", "severe")[number % 3]
    if act == "work":
        work_for(local, clock, 3 * number)
        return
    use_case, *arguments = {
        "add": (write.add, Draft(text, severity=severity, asked_for=number == 5)),
        "good": (review.vote, "good", target),
        "bad": (review.vote, "bad", target),
        "corroborate": (review.corroborate, target),
        "confirm": (review.confirm, target),
        "correct": (review.correct, target, Edit(text)),
        "retire": (review.retire, Selection(target)),
        "restore": (review.restore, Selection(target)),
        "purge": (review.purge, Selection(target)),
        "consolidate": (maintenance.consolidate,),
    }[act]
    with suppress(RecallError):
        local.run(use_case, *arguments, person=person)


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(steps, min_size=5, max_size=25))
def test_any_history_keeps_the_promises(scratch, project, history):
    clock = Clock()
    with InProcess(Home(scratch / f"home{next(numbers)}"), project, clock) as local:
        ledger = local.memory.ledger

        def everything():
            return {claim.id: claim for claim in ledger.claims(local.call().scope, states=())}

        for act, number, person in [*history, ("work", 11, True), ("consolidate", 0, True)]:
            before = everything()
            perform(local, clock, act, number, person)
            after = everything()
            if act != "purge":
                assert all(after[i].text == claim.text for i, claim in before.items())
            moved = [
                claim for i, claim in before.items() if i in after and after[i].state != claim.state
            ]
            if act in ("good", "bad", "corroborate"):
                assert moved == []
            if act == "consolidate":
                assert not any(protection(claim, clock()) for claim in moved)
        local.run(maintenance.consolidate)
        assert everything() == after
        assert all(projection.project(ledger.history(i)) == claim for i, claim in after.items())
        assert ledger.first_fault() is None


def test_claims_in_the_same_words_with_the_roles_exchanged_are_not_folded(local):
    for text in ("A calls B.", "B calls A.", "The API calls Billing.", "Billing calls the API."):
        local.add(text)
    assert local.run(maintenance.consolidate).folded == 0
