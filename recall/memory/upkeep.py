"""What the daemon does unasked: warm up when it starts, and tidy up while it waits."""

import gc

from recall.memory.service import Memory


def warm_up(memory: Memory) -> None:
    def warm() -> None:
        memory.redactor.redact("")
        memory.indexes.warm([])
        gc.freeze()  # a full collection would otherwise walk every module in mid-prompt

    memory.later(warm, lane="index")


def tend(memory: Memory, idle_seconds: float) -> None:
    """Called every second, on the event loop, so it only queues work."""
    memory.later(lambda: memory.indexes.drop_idle(), lane="index", key="drop idle")
