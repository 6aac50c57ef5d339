"""Sessions that ran under RECALL_OFF. Nothing said in one is captured later, unless a person asks.

`hook/off.py` leaves an empty file for each, named by the session's id.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from recall.agents.transcripts import Transcript
from recall.claims.errors import RecallError
from recall.claims.turns import Turn
from recall.hook.off import MARKS
from recall.host.home import Home


def off_sessions(home: Home) -> set[str]:
    try:
        return set(os.listdir(home.folder / MARKS))
    except FileNotFoundError:
        return set()


def spoken_while_off(home: Home, transcripts: Iterable[Transcript]) -> Callable[[Turn], bool]:
    """Tells the turns of such a session, and the copies of them that its forks begin with."""
    sessions, copied = off_sessions(home), set[str]()
    for fork in transcripts if sessions else ():
        # A fork lies beside its parent, under a new session id, and keeps the ids of the turns.
        beside = (path for path in fork.path.parent.glob("*.jsonl") if path.stem in sessions)
        for path in beside:
            with suppress(RecallError):
                parent = Transcript(fork.adapter, path)
                if _first_turn(parent) == _first_turn(fork):
                    copied.update(turn.id for turn in parent if turn.id)
    return lambda turn: turn.session in sessions or turn.id in copied


def _first_turn(transcript: Transcript) -> str | None:
    return next((turn.id for turn in Transcript(transcript.adapter, transcript.path)), None)
