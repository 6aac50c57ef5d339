"""`recall reindex`."""

from typing import Annotated

import typer

from recall.claims.errors import RecallError
from recall.claims.wording import counted
from recall.cli import terminal
from recall.memory import reindexing
from recall.search.model import fetch_model

app = typer.Typer()


@app.command()
def reindex(
    everywhere: Annotated[bool, typer.Option("--everywhere", help="Every workspace.")] = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Build the search indexes again from the ledger, and fetch the model if it is missing.

    Example: recall reindex --everywhere
    """
    door = terminal.open_door()
    try:
        fetch_model()
    except RecallError as error:
        terminal.warn(f"warning: {error}")
    with terminal.progress_bar(door, "Indexing"):
        count = door.run(reindexing.reindex, everywhere)
    if as_json:
        terminal.print_json({"claims": count})
    else:
        terminal.say(f"Indexed {counted(count, 'claim')}.")
