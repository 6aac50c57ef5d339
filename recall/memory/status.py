"""Seeing inside a running daemon."""

import os
import time

from msgspec import Struct

from recall import __version__
from recall.memory.call import Call, reads

COUNTED = ("hooks", "missed the budget", "keywords only")


class Status(Struct, frozen=True):
    running: bool
    pid: int | None = None
    version: str = __version__
    uptime_seconds: float = 0
    resident_mb: float = 0
    model_loaded: bool = False
    claims_loaded: int = 0
    requests: dict[str, int] = {}
    stages_ms: dict[str, dict[str, float]] = {}


@reads
def status(call: Call) -> Status:
    memory = call.memory
    if not memory.resident:
        return Status(running=False)
    return Status(
        running=True,
        pid=os.getpid(),
        uptime_seconds=round(time.monotonic() - memory.started, 1),
        resident_mb=round(_resident_bytes() / 1e6, 1),
        model_loaded=memory.indexes.model_loaded,
        claims_loaded=memory.indexes.claims_loaded,
        requests=dict.fromkeys(COUNTED, 0) | memory.timings.counts,
        stages_ms=memory.timings.percentiles(),
    )


@reads
def warm(call: Call) -> None:
    """Return once the model and this workspace's indexes are loaded."""
    call.memory.indexes.warm(call.scope)


def _resident_bytes() -> int:
    import resource
    import sys

    if sys.platform == "darwin":  # which tells only the peak
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/statm", "rb") as statistics:
        return int(statistics.read().split()[1]) * resource.getpagesize()
