"""`recall` alone says how things stand and what to do next, and changes nothing."""

import json
import re
import time

import typer

from recall.api import maintenance
from recall.claims.recalls import Recall
from recall.cli.app import DAILY, app
from tests.harness import contents


def rows(recall):
    return dict(line.split(maxsplit=1) for line in recall().stdout.splitlines() if line)


def enable_plugin(project):
    (project / ".claude").mkdir()
    settings = {"enabledPlugins": {"recall@recall": True}}
    (project / ".claude/settings.json").write_text(json.dumps(settings))


def test_a_folder_that_was_never_set_up_is_told_how_and_nothing_is_made(recall, home, project):
    before = contents(project)
    shown = rows(recall)
    assert (shown["Project"], shown["Claims"]) == (str(project), "none yet")
    assert shown["Next"] == "recall install-hooks"
    assert not home.folder.exists()
    assert contents(project) == before


def test_a_plugin_counts_as_set_up(recall, project):
    enable_plugin(project)
    shown = rows(recall)
    assert "from the plugin" in shown["Hooks"]
    assert "recall capture --history" in shown["Next"]


def test_claims_and_their_use_are_counted_without_a_write(recall, local, home, project):
    enable_plugin(project)
    claim = local.add("Deploys need the VPN.", person=True)
    local.add("Fonts are self-hosted.")
    for days, occasion in enumerate(("prompt", "search", *["prompt"] * 8)):
        at, session = time.time() - days * 86_400, f"session-{days}"
        told = {"workspace": claim.workspace, "door": "hook", "claims": (claim.id,)}
        local.memory.activity.log(Recall(at=at, occasion=occasion, session=session, **told))
    local.close()
    before = contents(home.folder, project)
    shown = rows(recall)
    assert shown["Claims"] == "1 confirmed, 1 proposed"
    assert shown["Lately"] == "6 notes given in 6 sessions, over 7 days"
    assert shown["Next"].startswith("recall review")
    assert contents(home.folder, project) == before


def test_a_pause_and_an_exclusion_come_before_any_other_step(recall, local, configure, project):
    local.run(maintenance.set_paused, True)
    assert "only confirmed claims" in rows(recall)["State"]
    local.run(maintenance.set_paused, True, person=True)
    shown = rows(recall)
    assert (shown["State"][:24], shown["Next"]) == ("paused: nothing is recal", "recall resume")
    configure(f'exclude = ["{project}"]')
    shown = rows(recall)
    assert shown["State"].startswith("excluded")
    assert "config.toml" in shown["Next"]


def test_a_damaged_store_is_named_with_its_cure_and_left_as_it_is(recall, home):
    home.folder.mkdir()
    home.ledger.write_bytes(b"no database" * 500)
    before = contents(home.folder)
    assert re.search("is damaged.*recall backup --restore", recall(ok=False).stderr, re.DOTALL)
    assert contents(home.folder) == before


def test_help_describes_the_daily_commands_and_names_every_other(recall):
    described, _, rest = recall("--help").stdout.partition("The other commands")
    assert set(re.findall(r"^│ ([a-z][a-z-]+) ", described, re.MULTILINE)) == DAILY
    others = set(typer.main.get_command(app).commands) - DAILY
    assert others <= set(re.findall(r"[a-z-]+", rest))


def test_the_shell_still_completes_every_command(recall):
    asked = {"_RECALL_COMPLETE": "complete_bash", "COMP_WORDS": "recall re", "COMP_CWORD": "1"}
    assert {"review", "reindex"} <= set(recall(env=asked).stdout.split())


def test_a_guessed_command_is_answered_by_its_meaning_and_a_typo_by_its_spelling(recall):
    def offered(word):
        said = recall(word, "3fa85f64", ok=False).stderr
        return set(re.findall(r"[a-z-]+", said)) & set(typer.main.get_command(app).commands)

    assert offered("status") == {"doctor"}
    assert offered("forget") == {"retire", "purge"}
    assert "search" in offered("serach")
