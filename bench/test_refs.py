"""The hooks when every claim has refs, in bare starts, beside the same store with none."""

import random
import shutil
import sys
from contextlib import closing

import pytest

from bench.stores import drafts
from bench.timing import bare_start, hook, percentile, timed
from recall.claims.events import Reaffirmed
from recall.claims.types import Actor, Draft
from recall.daemon import launch
from recall.memory.call import Call
from recall.memory.citing import Citations
from recall.memory.service import Memory

CLAIMS = 10_000
FILES = 600
REFS_A_CLAIM = 3
PROMPTS = 200


@pytest.fixture
def stores(running):
    """Of the files cited, one in ten has changed since, and one in ten has been touched."""
    plain, citing = running(CLAIMS, cues=False), running(CLAIMS, cues=False)
    launch.stop(citing.home)
    folder, draw = citing.project / "cited", random.Random(1)
    folder.mkdir(exist_ok=True)
    files = [folder / f"module_{number}.py" for number in range(FILES)]
    for file in files:
        file.write_text(f"# {file.name}\n" * 1000)
    with closing(Memory(citing.home, writable=True)) as memory, memory.ledger.transaction():
        call = Call(memory, Actor("bench"), citing.project, writing=True)
        claims = memory.ledger.claims(call.scope)
        named = [Draft("", files=tuple(map(str, draw.sample(files, REFS_A_CLAIM)))) for _ in claims]
        citations = Citations(call, named, unattended=False)
        for claim, draft in zip(claims, named, strict=True):
            memory.ledger.append(claim.workspace, claim.id, Reaffirmed(citations.refs(draft)))
    for changed, touched in zip(files[::10], files[1::10], strict=True):
        changed.write_text(changed.read_text().upper())
        touched.touch()
    for command in (["search", "anything"], ["daemon", "start"]):
        timed([sys.executable, "-P", "-m", "recall", *command], cwd=folder, env=citing.environment)
    yield {"plain": plain, "refs": citing}
    shutil.rmtree(folder)


def test_hooks_with_refs(stores, data, report):
    """Each prompt is a claim's own text, so that nearly all inject. No hash is warm at first."""
    trips = {"plain": [], "refs": [], "read": []}
    bare = []
    for number, draft in enumerate(drafts(data, PROMPTS, cues=False)):
        bare.append(bare_start(stores["refs"]))
        for name, store in stores.items():
            trips[name].append(hook(store, "UserPromptSubmit", f"s{number}", prompt=draft.text))
        read = {"file_path": str(stores["refs"].project / "cited" / f"module_{number}.py")}
        trips["read"].append(
            hook(stores["refs"], "PostToolUse", f"s{number}", tool_name="Read", tool_input=read)
        )
    unit = percentile(bare, 50)
    outputs = [output for _, output in trips["refs"] if output]
    marked = sum(b"source changed" in output for output in outputs)
    report(
        bare_ms=unit,
        **{
            f"{name}_p{share}": percentile([ms for ms, _ in timings], share) / unit
            for name, timings in trips.items()
            for share in (50, 95)
        },
        injected=f"{len(outputs)}/{PROMPTS}",
        marked_changed=marked,
    )
    assert len(outputs) >= 0.9 * PROMPTS
    assert marked
    assert all(b"Files: cited/" in output for output in outputs)
