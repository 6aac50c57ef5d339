import subprocess

from tests.harness import RECALL


def test_a_deleted_folder_is_named_as_the_cause(scratch):
    (folder := scratch / "gone").mkdir()
    command = ["/bin/sh", "-c", 'rmdir "$0" && exec "$@"', folder, *RECALL, "list"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "the current folder has been deleted" in done.stderr


def test_a_home_under_an_unknown_user_is_refused(recall):
    refused = recall("list", env={"RECALL_HOME": "~no-such-user/recall"}, ok=False)
    assert "set RECALL_HOME to a full path" in refused.stderr
