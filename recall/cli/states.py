"""`recall confirm`, `correct`, `retire`, `restore` and `purge`."""

from typing import Annotated, Literal

import typer
from msgspec.structs import replace

from recall.claims.types import Claim
from recall.claims.wording import counted, particulars
from recall.cli import terminal
from recall.cli.sharing import Private, share_if_team
from recall.daemon.door import Door
from recall.memory import purging, remember, states

SHOWN = 10

OneClaim = Annotated[str | None, typer.Argument(metavar="[ID]", help="A claim's id, or its start.")]
OfSession = Annotated[str | None, typer.Option("--session", help="All that this session left.")]
OfImport = Annotated[str | None, typer.Option("--import", help="All that this import brought.")]
OfWorkspace = Annotated[bool, typer.Option("--all", help="All of this workspace.")]

app = typer.Typer()


@app.command()
def confirm(
    claim_id: terminal.ClaimId,
    edit: Annotated[bool, typer.Option("--edit", help="Edit it first, in $EDITOR.")] = False,
    everywhere: Annotated[
        bool, typer.Option("--global", help="Recall it in every workspace.")
    ] = False,
    private: Private = False,
    yes: terminal.Yes = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Put your name to a claim. At a terminal only.

    Example: recall confirm 3fa85f64 --edit
    """
    door, changes = terminal.open_door(), None
    if door.actor.person:
        [claim] = door.run(states.selected, states.Selection(claim_id))
        if edit:
            from recall.cli.editing import edit_claim

            changes = edit_claim(claim)
        if not yes:
            terminal.warn(_in_full(claim, changes or states.Edit(claim.text)))
            for old in door.run(remember.displaced_with, claim.replaces):
                terminal.warn(f"In place of {old.short_id}: {old.text}")
            _say_if_shared(door, claim, "confirm", private or everywhere)
        terminal.ask("Confirm it for every workspace?" if everywhere else "Confirm it?", yes=yes)
    confirmed = door.run(states.confirm, claim_id, changes, everywhere)
    confirmed = share_if_team(door, confirmed, private, typed=confirmed.id != claim.id)
    _report_one("Confirmed", confirmed, as_json)


@app.command()
def correct(
    claim_id: terminal.ClaimId,
    text: Annotated[str, typer.Argument(help="What holds instead.")],
    reason: Annotated[str | None, typer.Option(help="Why. Without it, the old one stays.")] = None,
    when: Annotated[list[str] | None, typer.Option(help="New cues. Repeatable.")] = None,
    private: Private = False,
    yes: terminal.Yes = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Put a new claim in front of an old one. Away from a terminal, this only proposes it.

    Example: recall correct 3fa85f64 "The API listens on port 9090."
    """
    door, edit = terminal.open_door(), states.Edit(text, reason, tuple(when) if when else None)
    if door.actor.person and not yes:
        [claim] = door.run(states.selected, states.Selection(claim_id))
        olds = door.run(remember.displaced_with, claim.id)
        was = "".join(f"Was: {old.text}\n" for old in olds)
        terminal.warn(f"{was}Now: {_in_full(claim, edit)}")
        _say_if_shared(door, claim, "correct", private)
        terminal.ask("Correct it?", yes=False)
    corrected = share_if_team(door, door.run(states.correct, claim_id, edit), private, typed=True)
    _report_one("Corrected, as" if door.actor.person else "Proposed", corrected, as_json)


@app.command()
def retire(
    claim_id: OneClaim = None,
    reason: Annotated[str | None, typer.Option(help="Why it no longer holds.")] = None,
    session: OfSession = None,
    batch: OfImport = None,
    everything: OfWorkspace = False,
    private: Private = False,
    yes: terminal.Yes = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Withdraw a claim. It stays on record, and is not captured again. At a terminal only.

    Example: recall retire 3fa85f64 --reason "fixed in the 2.0 client"
    """
    door, selection = terminal.open_door(), states.Selection(claim_id, session, batch, everything)
    if door.actor.person and not yes:
        claims = _show_selection(door, selection)
        for shared in [claim for claim in claims if claim.signer][:1]:
            _say_if_shared(door, shared, "retire", private)
        terminal.ask(f"Retire {counted(len(claims), 'claim')}?", yes=False)
    retired = door.run(states.retire, selection, reason)
    retired = [share_if_team(door, claim, private) if claim.signer else claim for claim in retired]
    _report_all("Retired", retired, selection, as_json)


@app.command()
def restore(
    claim_id: OneClaim = None,
    session: OfSession = None,
    batch: OfImport = None,
    everything: OfWorkspace = False,
    yes: terminal.Yes = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Bring back an archived claim or, at a terminal, a retired one.

    Example: recall restore 3fa85f64
    """
    door, selection = terminal.open_door(), states.Selection(claim_id, session, batch, everything)
    if door.actor.person and not claim_id:
        terminal.ask("Restore all that is retired or archived there?", yes=yes)
    _report_all("Restored", door.run(states.restore, selection), selection, as_json)


@app.command()
def purge(
    claim_id: OneClaim = None,
    session: OfSession = None,
    batch: OfImport = None,
    everything: OfWorkspace = False,
    yes: terminal.Yes = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Erase a claim from every file, for good. At a terminal only.

    Example: recall purge 3fa85f64
    """
    from recall.memory.sharing import what_remains

    door, selection = terminal.open_door(), states.Selection(claim_id, session, batch, everything)
    if door.actor.person and not yes:
        count = counted(len(_show_selection(door, selection)), "claim")
        terminal.ask(f"Erase {count}? This cannot be undone.", yes=False)
    purged = door.run(purging.purge, selection)
    if as_json:
        ids = [claim.id for claim in purged.claims]
        terminal.print_json({"purged": ids, "also_in": purged.also_in, "versions": purged.versions})
    else:
        terminal.say(f"Purged {counted(len(purged.claims), 'claim')}.")
    for remains in filter(None, map(what_remains, purged.claims)):
        terminal.warn(remains)
    if purged.also_in:
        terminal.warn(f"The text also stands in these claims: {' '.join(purged.also_in)}")
    if purged.versions:
        terminal.warn(f"Other versions of it were not purged: {' '.join(purged.versions)}")


def _in_full(claim: Claim, edit: states.Edit) -> str:
    reason = claim.reason if edit.reason is None else edit.reason
    edited = replace(claim, reason=reason, when=claim.when if edit.when is None else edit.when)
    return "\n".join([edit.text, *particulars(edited)])


def _show_selection(door: Door, selection: states.Selection) -> list[Claim]:
    claims = door.run(states.selected, selection)
    for claim in claims[:SHOWN]:
        terminal.warn(f"{claim.short_id}  {claim.text}")
    if len(claims) > SHOWN:
        terminal.warn(f"and {len(claims) - SHOWN:,} more")
    return claims


def _say_if_shared(
    door: Door, claim: Claim, act: Literal["confirm", "correct", "retire"], private: bool
) -> None:
    from recall.memory import sharing

    if not private and (note := door.run(sharing.plan, claim.id, act).note):
        terminal.warn(note)


def _report_one(verb: str, claim: Claim, as_json: bool) -> None:
    if as_json:
        terminal.print_json(claim)
    else:
        terminal.show(f"{verb} {terminal.claim_line(claim)}")


def _report_all(verb: str, claims: list[Claim], selection: states.Selection, as_json: bool) -> None:
    if selection.claim:
        _report_one(verb, claims[0], as_json)
    elif as_json:
        terminal.print_json(claims)
    else:
        terminal.say(f"{verb} {counted(len(claims), 'claim')}.")
