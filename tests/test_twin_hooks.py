from recall.daemon import launch
from tests.transcripts import Session

MEMO = "Memo (known-issue): The invoice tests need `TZ=UTC`."


def test_hooks_in_two_settings_files_capture_once(home, hooks, recall, scratch):
    session = Session(scratch).person("Fix the build").agent(MEMO)
    launch.start(home)
    fields = {"transcript_path": session.path, "last_assistant_message": MEMO}
    twins = [hooks.start("Stop", **fields) for _ in range(2)]
    assert [hooks.finish(*twin) for twin in twins] == [{}, {}]
    hooks.fire("SessionStart", session="two")  # it waits for the captures before it
    assert [claim["recurrence"] for claim in recall.json("list")] == [1]
