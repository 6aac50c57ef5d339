"""What each running session has been told. It outlives a restart of the daemon."""

import threading
from collections import OrderedDict

from msgspec import Struct

from recall.store.activity import Activity

MAX_SESSIONS_IN_MEMORY = 500


class Told(Struct):
    seen: set[str] = set()  # since the last compaction
    injected: set[str] = set()  # ever
    owed_start: bool = False  # its SessionStart hook gave up before the daemon could answer


class Session:
    def __init__(self, key: str, told: Told) -> None:
        self.key = key
        self.told = told
        self.lock = threading.Lock()
        self.last_answer: tuple[int, float] = (0, 0.0)  # the hash of the request, and when
        self.subagent_tasks: list[str] = []


class Sessions:
    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._lock = threading.Lock()
        self._open: OrderedDict[str, Session] = OrderedDict()

    def get(self, session: str, subagent: str | None = None) -> Session:
        """A subagent has a context of its own, and so has been told nothing."""
        key = f"{session}/{subagent}" if subagent else session
        with self._lock:
            if key not in self._open:
                self._open[key] = Session(key, self._activity.get("session", key, Told) or Told())
                if len(self._open) > MAX_SESSIONS_IN_MEMORY:
                    self._open.popitem(last=False)
            self._open.move_to_end(key)
            return self._open[key]

    def save(self, session: Session) -> None:
        self._activity.put("session", session.key, session.told)
