"""The sharing that follows `add`, `confirm`, `correct` and `retire`. An agent loads none of it."""

from functools import cache
from typing import Annotated

import typer

from recall.claims.errors import RecallError
from recall.claims.types import Claim
from recall.cli import terminal
from recall.daemon.door import Door

Private = Annotated[bool, typer.Option("--private", help="Do not share it with the team.")]


def share_if_team(door: Door, claim: Claim, private: bool) -> Claim:
    """Sign what a person has just confirmed or retired, if it is the team's. Prints to stderr."""
    if private or not door.actor.person:
        return claim
    from recall.memory import sharing

    plan = door.run(sharing.due, claim.id)
    if plan.note:
        terminal.warn(plan.note)
    if not plan.shares:
        return claim
    try:
        return sign_and_share(door, claim.id)
    except RecallError as error:
        retry = f"recall team share {claim.short_id}"
        raise RecallError(
            f"{claim.short_id} is {claim.state} for you, but was not shared: {error.cause}",
            f"{error.cure}, then: {retry}" if error.cure else retry,
        ) from error


def sign_and_share(door: Door, claim_id: str) -> Claim:
    from recall.memory import sharing

    claim, path = sharing.share(door.run, claim_id, ask_passphrase)
    terminal.warn(f"Signed {path}. Teammates get it once it is committed and merged.")
    return claim


@cache
def ask_passphrase() -> str:
    return str(typer.prompt("Passphrase of your signing key", hide_input=True, err=True))
