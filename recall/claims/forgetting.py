"""When an unused claim has faded, and what protects it.

The clock counts only days on which somebody worked in the project. Doubt never hastens forgetting:
a claim that votes have turned against waits for a person.
"""

from bisect import bisect_right
from collections.abc import Sequence

from recall.claims.events import Asserted, Entry, Restored
from recall.claims.trust import DAY, trust
from recall.claims.types import Claim, Severity

HALF_LIFE_DAYS: dict[Severity, int] = {"low": 14, "normal": 60, "high": 180, "severe": 730}
FADED = 0.35  # an agent's claim that nothing ever supports gets here in one half-life
RECENT_SUPPORT_DAYS = 14


def day_of(at: float) -> int:
    return int(at // DAY)


def last_use(claim: Claim, history: Sequence[Entry], recalled: float) -> float:
    """An imported claim keeps its old date, but its clock starts when it arrives."""
    arrivals = (entry.at for entry in history if isinstance(entry.event, Asserted | Restored))
    return max(recalled, claim.supported or 0, *arrivals)


def has_faded(claim: Claim, used: float, working_days: Sequence[int]) -> bool:
    """`working_days` is sorted."""
    unused_days = len(working_days) - bisect_right(working_days, day_of(used))
    strength = max(claim.trust, trust(claim.origin, ()))
    return bool(strength * 0.5 ** (unused_days / HALF_LIFE_DAYS[claim.severity]) < FADED)


def protection(claim: Claim, now: float) -> str | None:
    """Why no maintenance may drop the claim, if there is a reason."""
    recent = claim.supported is not None and now - claim.supported < RECENT_SUPPORT_DAYS * DAY
    reasons = {
        "a record of falsification": claim.state in ("retired", "superseded"),
        "written by hand": claim.origin == "hand",
        "confirmed": claim.state == "confirmed",
        "asked for": claim.asked_for,
        "a severe warning": claim.severity == "severe",
        f"corroborated in the last {RECENT_SUPPORT_DAYS} days": recent,
        "disputed, so a person must judge it": claim.disputed,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)
