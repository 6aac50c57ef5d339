"""Fifty workspaces cost what the active ones do: the daemon's memory as they come and go."""

import time

from bench.stores import Store, build, drafts
from bench.timing import RECALL, hook, inside, timed
from recall.daemon import launch
from recall.host.home import Home
from tests.harness import eventually

WORKSPACES, CLAIMS_EACH = 50, 500


def test_fifty_workspaces(data, report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    claims = drafts(data, CLAIMS_EACH, cues=True)
    stores = [Store(Home(folder / "home"), folder / str(number)) for number in range(WORKSPACES)]
    for one in stores:
        build(one, claims)
    first, megabytes = stores[0], {}

    def work_in(active):
        for one in active:
            hook(one, "SessionStart", one.project.name, source="startup")
            hook(one, "UserPromptSubmit", one.project.name, prompt=claims[0].text)
        assert inside(first).claims_loaded == len(active) * CLAIMS_EACH
        return inside(first).resident_mb

    timed([*RECALL, "daemon", "start"], cwd=first.project, env=first.environment)
    try:
        megabytes["one_active_mb"] = work_in(stores[:1])
        megabytes["all_active_mb"] = work_in(stores)
        first.home.config.write_text("daemon.unload_minutes = 0.05\n")
        eventually(lambda: not inside(first).claims_loaded)
        time.sleep(1)
        megabytes["one_active_again_mb"] = work_in(stores[:1])
    finally:
        launch.stop(first.home)
    report(**megabytes)
