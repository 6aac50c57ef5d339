"""What the daemon does unasked: warm up when it starts, and tidy up while it waits."""

import gc
from pathlib import Path

from recall.claims.trust import DAY
from recall.claims.types import Actor
from recall.memory import consolidating
from recall.memory.call import Call
from recall.memory.service import Memory

QUIET_SECONDS = 120


def warm_up(memory: Memory) -> None:
    def warm() -> None:
        memory.redactor.redact("")
        memory.indexes.warm([])
        gc.freeze()  # a full collection would otherwise walk every module in mid-prompt

    memory.later(warm, lane="index")


def tend(memory: Memory, idle_seconds: float) -> None:
    """Called every second, on the event loop, so it only queues work."""
    memory.later(lambda: memory.indexes.drop_idle(), lane="index", key="drop idle")
    if idle_seconds >= QUIET_SECONDS:
        memory.later(lambda: _consolidate_if_due(memory), lane="upkeep", key="consolidate")


def _consolidate_if_due(memory: Memory) -> None:
    if abs(memory.now() - (memory.activity.get("consolidated", "", float) or 0)) >= DAY:
        # Marked first, so that a failure is not tried again every second.
        memory.activity.put("consolidated", "", memory.now())
        consolidating.consolidate(Call(memory, Actor("daemon"), Path("/")))
