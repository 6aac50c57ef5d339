"""Work that runs behind prompts: one thread a lane, and a pause whenever a prompt is waiting."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from recall.claims.errors import RecallError

MAX_WAITING_JOBS = 1000
LONGEST_PAUSE = 0.25  # a flood of prompts slows background work, but cannot stop it

log = logging.getLogger(__name__)


class StoppingError(RecallError):
    def __init__(self) -> None:
        super().__init__("the daemon stopped before it had finished", "run the command again")


class Background:
    def __init__(self) -> None:
        self.stopping = False
        self._lock = threading.Lock()
        self._lanes: dict[str, ThreadPoolExecutor] = {}
        self._waiting: dict[Hashable, Future[None]] = {}
        self._prompts = 0
        self._no_prompt = threading.Event()
        self._no_prompt.set()
        self._closed = False

    def submit(self, job: Callable[[], object], lane: str, key: Hashable) -> Future[None]:
        """Queue the job, unless one with its key has yet to start."""
        with self._lock:
            if key in self._waiting:
                return self._waiting[key]
            if self._closed or len(self._waiting) >= MAX_WAITING_JOBS:
                dropped: Future[None] = Future()
                dropped.set_result(None)
                return dropped
            if lane not in self._lanes:
                self._lanes[lane] = ThreadPoolExecutor(1, thread_name_prefix=lane)
            self._waiting[key] = self._lanes[lane].submit(self._run, job, lane, key)
            return self._waiting[key]

    @contextmanager
    def prompt(self) -> Iterator[None]:
        with self._lock:
            self._prompts += 1
            self._no_prompt.clear()
        try:
            yield
        finally:
            with self._lock:
                self._prompts -= 1
                if not self._prompts:
                    self._no_prompt.set()

    def give_way(self) -> None:
        if self.stopping:
            raise StoppingError
        if self._prompts:
            self._no_prompt.wait(LONGEST_PAUSE)

    def close(self) -> None:
        """Wait for what is queued."""
        with self._lock:
            self._closed = True
        for lane in self._lanes.values():
            lane.shutdown()

    def _run(self, job: Callable[[], object], lane: str, key: Hashable) -> None:
        with self._lock:
            del self._waiting[key]
        try:
            self.give_way()
            job()
        except StoppingError:
            pass
        except Exception:
            log.exception("a %s job failed", lane)
