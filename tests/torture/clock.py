"""A wall clock that can be set, for this process and all that are forked from it, as they run."""

import mmap
import time

_seconds_ahead = memoryview(mmap.mmap(-1, 8)).cast("q")


def install():
    real = time.time_ns
    time.time_ns = lambda: real() + _seconds_ahead[0] * 10**9
    time.time = lambda: time.time_ns() / 10**9


def set_ahead(seconds):
    _seconds_ahead[0] = seconds
