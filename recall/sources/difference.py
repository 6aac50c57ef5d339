"""The difference between two texts, as numbered lines that any door can draw."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

CONTEXT_LINES = 3
MAX_LINE_CHARACTERS = 500
MAX_SHOWN_LINES = 400
# Aligning costs about (lines that differ) × (lines), so past this they are listed unaligned.
MAX_ALIGNED_WORK = 10_000_000


class Line(Struct, frozen=True):
    change: Literal["kept", "removed", "added"]
    text: str
    then: int | None = None  # its number, on each side that has it
    now: int | None = None


class Difference(Struct, frozen=True):
    hunks: tuple[tuple[Line, ...], ...] = ()
    removed: int = 0
    added: int = 0
    cut: bool = False  # there was more than MAX_SHOWN_LINES


def difference(then_text: str, now_text: str) -> Difference:
    then, now = _lines(then_text), _lines(now_text)
    gone, new = Counter(then) - Counter(now), Counter(now) - Counter(then)
    if (gone.total() + new.total()) * min(len(then), len(now)) > MAX_ALIGNED_WORK:
        hunks = _unaligned(then, now, gone, new)
    else:
        hunks = list(_aligned(then, now))
    counts = Counter(line.change for hunk in hunks for line in hunk)
    shown, room = [], MAX_SHOWN_LINES
    for hunk in hunks:
        if hunk and room > 0:
            shown.append(tuple(hunk[:room]))
        room -= len(hunk)
    return Difference(tuple(shown), counts["removed"], counts["added"], cut=room < 0)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _clipped(text: str) -> str:
    return text if len(text) <= MAX_LINE_CHARACTERS else f"{text[:MAX_LINE_CHARACTERS]}…"


def _aligned(then: list[str], now: list[str]) -> Iterator[list[Line]]:
    from difflib import SequenceMatcher

    for group in SequenceMatcher(None, then, now).get_grouped_opcodes(CONTEXT_LINES):
        hunk = []
        for operation, then_start, then_end, now_start, now_end in group:
            old, new = range(then_start, then_end), range(now_start, now_end)
            if operation == "equal":
                pairs = zip(old, new, strict=True)
                hunk += [Line("kept", _clipped(then[i]), i + 1, j + 1) for i, j in pairs]
            else:
                hunk += [Line("removed", _clipped(then[i]), then=i + 1) for i in old]
                hunk += [Line("added", _clipped(now[j]), now=j + 1) for j in new]
        yield hunk


def _unaligned(
    then: list[str], now: list[str], gone: Counter[str], new: Counter[str]
) -> list[list[Line]]:
    return [
        [Line("removed", _clipped(text), then=n) for n, text in enumerate(then, 1) if text in gone],
        [Line("added", _clipped(text), now=n) for n, text in enumerate(now, 1) if text in new],
    ]
