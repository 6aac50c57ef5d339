"""Locks that the kernel releases when their holder dies, so that none is ever stale."""

import fcntl
import os
from pathlib import Path
from typing import BinaryIO

from recall.host.files import make_private_folder, open_private


def try_lock(path: Path) -> BinaryIO | None:
    """Take the lock, which lasts until the returned file is closed. None if another holds it."""
    make_private_folder(path.parent)
    file = open(path, "ab", buffering=0, opener=open_private)  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def still_in_place(lock: BinaryIO) -> bool:
    """False once the lock's file was deleted, when it no longer keeps anyone out."""
    return os.fstat(lock.fileno()).st_nlink > 0


def is_held(path: Path) -> bool:
    """Whether some process holds the lock. This needs no right to write."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
