"""Of a file that was only read, nothing is on disk."""

import json
import zlib
from hashlib import sha256

import pytest

from recall.api import maintenance, refs
from recall.claims.errors import RecallError
from recall.claims.types import Ref
from recall.daemon import launch
from recall.memory.background import Lane
from recall.memory.refs import hashing
from recall.sources.readings import FileRead
from recall.sources.source_files import MAX_KEPT_BYTES
from tests.harness import eventually, files_holding

TEXT = "<?php $site = 'lanternfish';\n"
HASH = sha256(TEXT.encode()).hexdigest()


@pytest.fixture
def file(project):
    (project / "wp-config.php").write_text(TEXT)
    return project / "wp-config.php"


def stored(home):
    return {file.name for file in home.folder.glob("snapshots/*")}


def test_a_file_is_written_only_once_a_claim_cites_it_and_as_it_was_read(home, hooks, recall, file):
    launch.start(home)
    hooks.fire("PostToolUse", tool_name="Read", tool_input={"file_path": str(file)})
    recall("add", "Deploys need a ticket.", env={"CLAUDE_CODE_SESSION_ID": "one"})
    assert stored(home) == set()
    assert files_holding(home.folder, "wp-config") + files_holding(home.folder, HASH) == []
    file.write_text("rewritten\n")
    hooks.fire("Stop", last_assistant_message="Memo (fact): wp-config.php names the site.")
    eventually(lambda: HASH in stored(home))  # while it is written, it has another name
    assert stored(home) == {HASH}
    assert "lanternfish" in recall("drift").stdout


def test_reading_a_file_starts_no_process(local, file, monkeypatch):
    call = local.call(session="one")
    monkeypatch.setattr("subprocess.run", lambda *_, **__: pytest.fail("git ran"))
    hashing.note_files(call, [str(file)])
    assert local.memory.sources.readings.of("one")[file].ref.hash == HASH


def test_a_large_file_is_hashed_behind_the_reply(local, file):
    file.write_bytes(data := b"x" * (MAX_KEPT_BYTES + 1))
    hashing.note_files(local.call(session="one"), [str(file)])
    local.memory.background.submit(Lane.SCAN, lambda: None).result()
    file.write_text("rewritten\n")
    claim = local.add("wp-config.php is huge.", session="one")
    assert claim.refs[0].hash == sha256(data).hexdigest()


def test_a_write_that_adds_no_claim_leaves_no_copy(home, local, recall, file):
    local.add("The site has a name.")
    local.add("The site has a name.", files=(file.name,))
    with pytest.raises(RecallError, match="reason"):
        local.add("We chose the name.", kind="decision", files=(file.name,))
    local.close()
    row = json.dumps({"text": "The name is odd.", "files": [file.name]})
    recall("import", "/dev/stdin", "--dry-run", stdin=row)
    assert stored(home) == set()
    recall("import", "/dev/stdin", stdin=row)
    assert stored(home) == {HASH}


def test_what_an_earlier_version_kept_uncited_goes_when_the_daemon_starts(home, local, file):
    local.add("The site has a name.", files=(file.name,))
    (home.folder / "snapshots" / ("a" * 64)).write_bytes(zlib.compress(b"only read"))
    read = FileRead(0, Ref("diary.txt", "a" * 64))
    local.memory.activity.put(hashing.FILES_READ, "one\n/shop/diary.txt", read)
    local.close()
    launch.start(home)
    eventually(lambda: stored(home) == {HASH})
    launch.stop(home)
    assert files_holding(home.folder, "diary.txt") == []


def test_where_git_refuses_the_repository_nothing_is_copied_and_doctor_says_why(
    home, local, project, file, monkeypatch
):
    (project / ".gitignore").write_text("*.php\n")
    assert "git" not in [check.name for check in local.run(maintenance.check_store)]
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    hashing.note_files(local.call(session="one"), [str(file)])
    mentioning = local.add("wp-config.php names the site.", session="one")
    naming = local.add("The name is odd.", files=(file.name,), person=True)
    assert mentioning.refs == naming.refs == (Ref(file.name),)
    assert (stored(home), local.run(refs.drift)) == (set(), [])
    [check] = [check for check in local.run(maintenance.check_store) if check.name == "git"]
    assert "dubious ownership" in check.detail
    assert f"safe.directory {project}" in check.cure
