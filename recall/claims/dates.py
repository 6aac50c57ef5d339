"""Moments as people type and read them, in local time."""

import re
import time
from datetime import datetime

from recall.claims.errors import RecallError

_UNITS = {"h": 3600, "d": 86_400, "w": 7 * 86_400}


def parse_moment(text: str, now: float) -> float:
    """A span back from now, such as `7d`, or a date that starts with its year."""
    text = text.strip()
    if span := re.fullmatch(r"(?i)([0-9]{1,5}) *(h|d|w)(?:ours?|ays?|eeks?)?", text):
        return now - int(span[1]) * _UNITS[span[2].lower()]
    if date := re.match(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})", text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{text[date.end() :]}"
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError) as error:
        raise RecallError(
            f"{text[:40]!r} is not a moment",
            "a span such as 12h, 7d or 2w, or a date as 2027-01-31",
        ) from error


def minute(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
