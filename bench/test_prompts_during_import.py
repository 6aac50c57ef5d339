"""Prompts while a large import is written and indexed by the daemon that answers them."""

import json
import subprocess
import sys
import time

import pytest

from bench.stores import drafts
from bench.timing import answered, bare_start, hook, inside, percentile, varied_prompts

PAUSE_SECONDS = 0.1


# A dry run does all the writing and none of the embedding, which would take minutes at that size.
@pytest.mark.parametrize(("lines", "options"), [(3000, []), (100_000, ["--dry-run"])])
def test_prompts_during_an_import(running, data, report, tmp_path, lines, options):
    store, file = running(100, cues=False), tmp_path / "claims.jsonl"
    claims = drafts(data, lines, cues=False, start=100)
    file.write_text("\n".join(json.dumps({"text": draft.text}) for draft in claims))
    command = [sys.executable, "-P", "-m", "recall", "import", file, "--json", *options]
    prompts, bare, trips, started = varied_prompts(data, 450), [], [], time.monotonic()
    with subprocess.Popen(
        command, cwd=store.project, env=store.environment, stdout=subprocess.PIPE
    ) as importing:
        while importing.poll() is None:
            prompt = prompts[len(trips) % len(prompts)]
            bare.append(bare_start(store))
            trips.append(hook(store, "UserPromptSubmit", f"session-{len(trips)}", prompt=prompt)[0])
            time.sleep(PAUSE_SECONDS)
        summary = json.load(importing.stdout)
    count, unit = answered(store), percentile(bare, 50)
    report(
        lines_a_second=round(lines / (time.monotonic() - started)),
        **{f"p{share}": percentile(trips, share) / unit for share in (50, 95, 99)},
        answered=f"{count}/{len(trips)}",
        resident_mb=inside(store).resident_mb,
    )
    assert summary["added"] + summary["merged"] == lines
    assert count == len(trips)
