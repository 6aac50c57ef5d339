"""What a release left on a user's disk works after an upgrade, through the real commands.

`scripts/sample_in_use.py` made each sample, and kept what that release said of it.
"""

import json
import os
import shlex
import sys
import tarfile
import tomllib
from importlib.resources import files
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from recall.claims.trust import TRUST_FLOOR
from recall.search.partition import Partition
from scripts.sample_in_use import LAUNCHERS, PERSON, fire
from tests.harness import Recall, contents, git
from tests.store.test_samples import holds
from tests.transcripts import LESSON

SAMPLES = sorted(Path(__file__).with_name("samples").glob("*-in-use.tar.xz"))
PROMPT, REDIS = "run the checkout tests", "The checkout tests need a running Redis."
AUTHORS, TEAMMATES = "Releases are tagged from main.", "Cap the database pool at 20 connections."
RETIRED_BY_TEAMMATE = "Deploys wait until Tuesday."
WEIGHING = ("prior", "weights")  # a later version may weigh evidence otherwise


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name.partition("-")[0])
def project(request, scratch, home):
    """The release's repository and home, with this version installed in the release's place."""
    with tarfile.open(request.param) as archive:
        archive.extractall(scratch, filter="tar")
    places = {
        "@MODELS@": os.environ["RECALL_MODEL_DIR"],
        "@PYTHON@": sys.executable,
        "@PACKAGE@": str(files("recall")),
    }
    for launcher in (home.folder / name for name in LAUNCHERS):
        text = launcher.read_text()
        for blank, place in places.items():
            text = text.replace(blank, shlex.quote(place))
        launcher.write_text(text)
    return scratch / "shop"


@pytest.fixture
def then(project, scratch):
    return json.loads((scratch / "answers.json").read_bytes())


@pytest.fixture
def empty_home(project, home, scratch):
    home.folder.rename(scratch / "set-aside")


def assert_whole(recall, then):
    exported = [json.loads(line) for line in recall("export", "--all").stdout.splitlines()]
    assert holds(exported, then["exported"])
    assert holds(recall.json("drift"), then["drift"])


def states(recall):
    return {claim["text"]: claim["state"] for claim in recall.json("list", "--all")}


def test_every_claim_opens_with_its_history(recall, then):
    assert len(recall.json("list", "--all")) == len(then["shown"])
    for claim in then["shown"]:
        kept = {key: value for key, value in claim.items() if key not in WEIGHING}
        assert holds(recall.json("show", claim["id"]), kept), claim["text"]


def test_drift_shows_the_lines_of_a_file_that_git_never_had(recall):
    [claim] = recall.json("drift")
    [lines] = claim["changes"][0]["difference"]["hunks"]
    assert [line["text"] for line in lines] == ["retries = 3", "retries = 5"]


def test_the_chain_verifies_and_can_be_added_to(recall):
    recall("add", "It can still be written to.")
    assert {check["name"]: check["ok"] for check in recall.json("doctor", ok=None)}["store"]


def test_the_log_of_recalls_still_knows_what_was_last_injected(recall):
    assert REDIS in recall("feedback", "bad", "--json").stdout


def test_a_search_without_the_daemon_can_come_first_and_changes_no_byte(recall, home):
    before = contents(home.folder)
    assert recall.json("search", PROMPT, "--no-daemon")[0]["text"] == REDIS
    assert contents(home.folder) == before


def test_an_export_can_come_first(recall, then):
    assert_whole(recall, then)


def test_a_backup_can_come_first(recall, then, home, scratch):
    recall("backup", scratch / "new.zip")
    home.folder.rename(scratch / "set-aside")
    recall("backup", "--restore", scratch / "new.zip", **PERSON)
    assert_whole(recall, then)


def test_the_releases_backup_restores(recall, then, empty_home, scratch):
    recall("backup", "--restore", scratch / "backup.zip", **PERSON)
    assert_whole(recall, then)


def test_the_teams_entries_verify_and_reach_a_newcomer(project, empty_home, scratch):
    git(scratch, "clone", "--quiet", project, "clone")
    newcomer = Recall(scratch / "clone")
    newcomer("team", "verify")
    newcomer("team", "trust", "--all", "--yes", person=True)
    live = {claim["text"]: claim["state"] for claim in newcomer.json("list")}
    assert live == {AUTHORS: "confirmed", TEAMMATES: "confirmed"}


def test_untrusting_a_teammate_reinstates_what_they_retired(recall):
    before = states(recall)
    assert (before[RETIRED_BY_TEAMMATE], before[TEAMMATES]) == ("retired", "confirmed")
    recall("team", "untrust", "teammate@example.com", **PERSON)
    after = states(recall)
    assert after.pop(TEAMMATES) != before.pop(TEAMMATES)
    assert after == before | {RETIRED_BY_TEAMMATE: "confirmed"}


def test_the_releases_hook_commands_start_a_daemon_and_inject(project):
    prompted = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
    for agent, event in prompted.items():
        assert "Replies are short." in fire(project, agent, "SessionStart", agent), agent
        assert REDIS in fire(project, agent, event, agent, prompt=PROMPT), agent


def test_what_the_release_noticed_is_a_draft_in_its_own_index_files(project, home, recall):
    folder = next(home.folder.glob("indexes/*/0?*"))
    for writable in (False, True, False):
        partition = Partition(folder, writable=writable)
        held, sayable = (partition.eligible(min_trust=floor) for floor in (0, TRUST_FLOOR))
        assert [c.text for c in partition.claims((held & ~sayable).nonzero()[0])] == [LESSON]
    assert recall.json("search", "websockets never connect")[0]["text"] == LESSON


def test_what_the_release_noticed_is_not_injected(project):
    fire(project, "claude", "SessionStart", "new")
    assert REDIS in fire(project, "claude", "UserPromptSubmit", "new", prompt=PROMPT)
    assert "Upgrade" not in fire(project, "claude", "UserPromptSubmit", "new", prompt=LESSON)


def test_the_releases_mcp_command_serves_its_claims(project):
    entries = [
        json.loads((project / ".mcp.json").read_text())["mcpServers"],
        json.loads((project / ".gemini/settings.json").read_text())["mcpServers"],
        tomllib.loads((project / ".codex/config.toml").read_text())["mcp_servers"],
    ]
    [(command, *args)] = {(each["recall"]["command"], *each["recall"]["args"]) for each in entries}
    server = StdioServerParameters(command=command, args=args, env=dict(os.environ), cwd=project)

    async def search():
        async with Client(server) as client:
            return await client.call_tool("search", {"query": PROMPT})

    assert anyio.run(search).structured_content["claims"][0]["text"] == REDIS
