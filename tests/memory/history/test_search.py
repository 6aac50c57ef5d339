"""What was said in past sessions is found, with its question and the way back to it."""

import errno
import json
import os
import shutil

import pytest

from recall.api import capture, history, maintenance
from recall.claims.errors import RecallError
from recall.history import readers, reading
from recall.host.actor import agent_homes
from recall.memory.history.embedding import EMBEDDED_BRIEFLY
from tests.harness import InProcess, eventually, make_repository
from tests.transcripts import LESSON

WHY = "Why do the websockets never connect?"


def sessions(hits):
    return [hit.session for hit in hits]


def test_a_first_prompt_is_found_though_the_transcript_was_read_before_it(past, ask):
    session = past().row(type="system")
    assert not ask("plimsol")
    session.person("Where is the plimsol?").agent("Here.")
    assert [hit.text for hit in ask("plimsol")] == ["Where is the plimsol?"]


def test_a_hit_has_its_passage_its_question_and_the_command_that_resumes_it(past, ask, clock):
    past("proxy").person(WHY).agent("Let me look.").tool().agent(LESSON)
    past("fonts").person("Make the headings bold.").agent("They are bold now.")
    [hit] = ask("upgrade header stripped")
    assert (hit.session, hit.agent, hit.branch) == ("proxy", "claude", "main")
    assert (hit.question, hit.speaker, hit.text) == (WHY, "agent", LESSON)
    assert (hit.resume, round(hit.at)) == ("claude --resume proxy", round(clock()))


def test_a_question_in_other_words_is_answered_by_meaning(past, ask):
    past("db").person("The database is slow.").agent("The orders table lacked an index.")
    past("fonts").person("Make the headings bold.").agent("They are bold now.")
    assert sessions(ask("sluggish SQL queries")) == ["db"]


def test_a_session_is_one_hit_and_the_one_that_dwells_on_the_matter_is_first(past, ask, clock):
    long = past("long")
    for step in ("times out", "is retried", "needs a lock"):
        long.person(f"The checkout {step}.").agent(f"I see that the checkout {step}.")
    clock.advance(1)
    past("brief").person("The checkout times out.")
    assert sessions(ask("checkout")) == ["long", "brief"]


def test_a_failed_command_is_found_and_other_output_is_not(past, ask):
    session = past().person("Build it.")
    session.tool("make: gnarlcc: No such file or directory", command="make release")
    session.tool("all wombats are well", command="make check")
    [hit] = ask("gnarlcc")
    assert (hit.speaker, hit.question) == ("command", "Build it.")
    assert hit.text == "$ make release\nmake: gnarlcc: No such file or directory"
    assert not ask("wombats")


def test_each_new_turn_is_found_once_and_with_the_prompt_before_it(past, ask, local):
    session = past().person(WHY).agent("Let me look.")
    assert not ask("streaming")
    session.agent(LESSON)
    assert ask("streaming")[0].question == WHY
    assert local.run(history.index_past, agent_homes()).passages == 3


def test_a_transcript_that_was_written_anew_is_read_anew(past, ask):
    session = past().person("Tell me of aardvarks, and at some length.")
    assert ask("aardvarks")
    session.path.write_text("")
    session.person("Now of pelicans.").agent("Pelicans have a pouch, which holds their catch.")
    assert ask("pelicans")
    assert all("aardvark" not in hit.text for hit in ask("aardvarks"))


def test_filters_choose_by_time_agent_and_file(past, ask, clock, project):
    edit = {"name": "Edit", "file_path": str(project / "src/cart/total.py")}
    old = past("old").person("Round the totals.").tool(**edit).agent("Totals are rounded.")
    old.person("Now the footer.").agent("The footer is done.")
    clock.advance(10)
    past("new").person("Are totals right?").tool(**edit | {"name": "Read"}).agent("They are.")
    past("other").person("Totals again.")
    assert set(sessions(ask("totals", since=clock() - 86_400))) == {"new", "other"}
    assert len(ask("totals", agent="Claude")) == 3
    assert not ask("totals", agent="codex")
    for name in ("src/cart/total.py", "total.py", str(project / "src/cart/total.py")):
        edited, read = ask("", file=name)
        assert (edited.question, edited.text) == ("Round the totals.", "Totals are rounded.")
        assert read.session == "new"
    assert not ask("", file="lib/total.py")
    with pytest.raises(RecallError, match="no agent is called 'cursor'"):
        ask("totals", agent="cursor")


def test_with_no_question_the_latest_sessions_come_with_their_last_words(past, ask, clock):
    for name in ("first", "second"):
        clock.advance(1)
        past(name).person("Go.").agent("Starting.").agent(f"The {name} is done.")
    assert [hit.text for hit in ask("")] == ["The second is done.", "The first is done."]


def test_the_session_that_asks_does_not_find_itself(past, ask):
    past("earlier").agent(LESSON)
    past("now").person("Have we hit this Upgrade header problem before?")
    assert sessions(ask("upgrade header problem", session="now")) == ["earlier"]


def test_a_fork_is_a_hit_only_for_what_it_added(past, ask, clock):
    parent = past("parent").person(WHY).agent(LESSON)
    clock.advance(1)
    parent.fork("fork").person("Now rename the pelican module.")
    assert sessions(ask("upgrade header")) == ["parent"]
    assert sessions(ask("pelican")) == ["fork"]


def test_one_more_step_shows_the_turns_around_a_hit(past, ask, local):
    session = past().person(WHY)
    for number in range(9):
        session.agent(LESSON if number == 5 else f"Step {number}.")
    [hit] = ask("upgrade header")
    found = local.run(history.around, hit.id, 1)
    assert [turn.text for turn in found.turns] == [WHY, "Step 4.", LESSON, "Step 6."]
    assert (found.id, found.turns[2].id) == (hit.id, hit.id)
    with pytest.raises(RecallError, match="no turn of a past session here"):
        local.run(history.around, "t0123456789")


def test_a_claims_evidence_opens_its_turn(past, local):
    memo = "Memo (discovery): The staging proxy strips the Upgrade header from plain routes."
    session = past().person(WHY).tool().agent(f"Found it.\n\n{memo}").person("Thanks.")
    session.agent("Also, the pelican cache must be warmed.")
    report = local.run(capture.capture_files, [session.path])
    [claim] = [each for each in report.added if each.origin == "agent"]
    assert local.run(history.around, claim.short_id, 0).turns[-1].text.endswith(memo)
    by_a_call = local.add("Warm the pelican cache first.", session="one")
    assert "pelican" in local.run(history.around, by_a_call.id, 0).turns[-1].text
    with pytest.raises(RecallError, match="was said in no session"):
        local.run(history.around, local.add("Tabs are four wide.", person=True).id)


def test_another_project_is_searched_only_by_a_person_or_once_linked(past, ask, local, scratch):
    other = make_repository(scratch / "other")
    past("theirs", other).agent(LESSON)
    past("ours").person("Make the headings bold.")
    assert sessions(ask("upgrade header", folder=other)) == ["theirs"]
    assert not ask("upgrade header")
    with pytest.raises(RecallError, match="only a person"):
        ask("upgrade header", everywhere=True)
    [hit] = ask("upgrade header", everywhere=True, person=True)
    assert hit.resume == f"cd {other} && claude --resume theirs"
    with pytest.raises(RecallError, match="no turn"):
        local.run(history.around, hit.id)
    local.run(maintenance.link, other, person=True)
    assert sessions(ask("upgrade header")) == ["theirs"]


def test_a_backlog_read_by_other_processes_and_in_parts_gives_the_same(past, ask, monkeypatch):
    monkeypatch.setattr(readers, "BATCH_BYTES", 500)
    for name in ("ant", "bee", "cat", "dog"):
        past(name).person(f"Tell me of the {name}.").agent(f"The {name} is an animal.")
    assert [ask(name)[0].session for name in ("ant", "dog")] == ["ant", "dog"]


def test_a_huge_transcript_is_read_in_parts(past, ask, local, monkeypatch):
    monkeypatch.setattr(reading, "MOST_BYTES", 600)
    session = past()
    for number in range(10):
        session.person(f"Question q{number}z.").agent(f"Answer a{number}z.")
    assert ask("a7z")[0].question == "Question q7z."
    assert local.run(history.index_past, agent_homes()).passages == 20


@pytest.mark.parametrize("part", ["catalog/pointers", "catalog/manifest", "keywords", "vectors"])
def test_a_damaged_index_is_made_anew(part, past, ask, home):
    past().person(WHY).agent(LESSON)
    assert ask("upgrade header")
    [damaged] = home.history.glob(f"*/{part}")
    shutil.rmtree(damaged) if damaged.is_dir() else damaged.write_bytes(b"x")
    assert ask("upgrade header")[0].text == LESSON


@pytest.mark.parametrize("name", ["meta.json", ".managed.json", "*.term"])
def test_a_new_turn_is_indexed_after_damage_to_the_open_keywords(name, past, ask, home):
    session = past().person(WHY)
    assert ask("websockets")
    next(home.history.glob(f"*/keywords/{name}")).write_bytes(b"\xff" * 16)
    session.agent(LESSON)
    assert ask("upgrade header")[0].text == LESSON


def test_a_crash_between_the_keywords_and_the_pointers_loses_nothing(past, home, project, clock):
    def texts(query):
        with InProcess(home, project, clock) as local:
            local.run(history.index_past, agent_homes())
            return [hit.text for hit in local.run(history.search_history, query).hits]

    session = past().person(WHY)
    for number in range(9):
        session.agent(f"Step {number}.")
    assert texts("websockets") == [WHY]
    [manifest] = home.history.glob("*/catalog/manifest")
    before = manifest.read_bytes()
    session.agent(LESSON)
    assert texts("upgrade header") == [LESSON]
    manifest.write_bytes(before)
    assert texts("upgrade header") == [LESSON]


def test_doctor_says_when_an_agent_is_about_to_delete_sessions(past, ask, local, clock, project):
    def warnings():
        checks = local.run(history.check_history, agent_homes())
        return [check.detail for check in checks if "will delete" in check.detail]

    session = past().agent(LESSON)
    os.utime(session.path, (clock(), clock()))
    assert ask("upgrade")
    assert not warnings()
    clock.advance(25)
    assert warnings()[0].startswith("Claude Code will delete 1 session within a week")
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"cleanupPeriodDays": 365}))
    assert not warnings()


def test_the_command_answers_in_a_project_that_was_never_set_up(past, recall):
    assert "No past session was found" in recall("history", "upgrade").stdout
    past("proxy").person(WHY).agent(f"{LESSON} \x1b[2J")
    printed = recall("history", "upgrade", "header").stdout
    assert all(part in printed for part in (WHY, LESSON, "claude --resume proxy"))
    assert "\x1b" not in printed
    [hit] = recall.json("history", "upgrade", "--limit", "1")
    assert {"session", "agent", "at", "text"} <= set(hit)
    assert f"│ {WHY}" in recall("history", "--around", hit["id"]).stdout


def test_the_daemon_indexes_the_past_at_a_start_and_each_turn_at_its_end(past, hooks, home, recall):
    past("earlier").person("The database is slow.").agent("The orders table lacked an index.")
    hooks.fire("SessionStart", session="now")
    eventually(lambda: list(home.history.glob("*/vectors/manifest")))
    now = past("now").person(WHY).agent(LESSON)
    hooks.fire("Stop", session="now", transcript_path=str(now.path))
    eventually(
        lambda: "now" in [hit["session"] for hit in recall.json("history", "upgrade header")]
    )
    assert recall.json("history", "upgrade header")[0]["session"] == "now"


def test_a_new_daemon_goes_on_with_the_vectors(past, home, project, recall):
    past().person(WHY).agent(LESSON)
    with InProcess(home, project) as local:
        assert local.run(history.index_past, agent_homes()).unembedded == 2
    recall("daemon", "start")
    eventually(lambda: not list(home.history.glob("*/unfinished")))
    assert "keywords alone" not in recall("doctor", ok=None).stdout


def test_a_question_with_no_telling_word_gives_the_latest(past, ask, clock):
    past("first").person("Now.").agent("Where?")
    clock.advance(1)
    past("second").agent(LESSON)
    assert sessions(ask("where were we?")) == ["second", "first"]


def test_a_transcript_that_could_not_be_read_is_tried_again(past, ask, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EIO, "Input/output error")

    past().agent(LESSON)
    with monkeypatch.context() as failing:
        failing.setattr(readers, "read_on", refuse)
        assert not ask("upgrade header")
    assert ask("upgrade header")


def test_with_no_daemon_a_question_does_not_wait_for_a_backlog_of_vectors(past, ask, local):
    session = past()
    for number in range(2 * EMBEDDED_BRIEFLY):
        session.agent(f"Step {number}.")
    assert ask("step")
    assert local.run(history.index_past, agent_homes()).unembedded == EMBEDDED_BRIEFLY


def test_a_paste_from_a_terminal_is_found_without_its_colours(past, ask):
    past().person("It says \x1b[31mgnarlcc\x1b[0m is missing.")
    assert ask("gnarlcc")[0].text == "It says gnarlcc is missing."


def test_a_go_ahead_gives_way_to_the_request_before_it(past, ask):
    session = past("proxy").person(WHY).agent("Shall I look?")
    past("thanks").person("ok").agent("Pelicans have a pouch.")
    assert ask("pelicans")[0].question == "ok"
    session.person("yes").agent("And mend it?").person("OK").agent(LESSON)
    assert ask("upgrade header stripped")[0].question == WHY
