"""One use of the memory: who is asking, from where, and the use case that they ask for.

Doors import this module and the use cases, so neither imports anything slow at the top.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from recall.claims.caching import cached
from recall.claims.errors import RecallError
from recall.claims.types import GLOBAL, Actor, Claim

if TYPE_CHECKING:
    from recall.host.place import Place
    from recall.memory.service import Memory

MIN_ID_PREFIX = 4
NOWHERE = "none"  # the workspace of a folder in which nothing was ever stored

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]


class Call:
    def __init__(
        self,
        memory: "Memory",
        actor: Actor,
        folder: Path,
        *,
        writing: bool = False,
        progress: Progress = lambda done, total: None,
    ) -> None:
        self.memory = memory
        self.actor = actor
        self.folder = folder
        self.writing = writing
        self.progress = progress

    @cached
    def place(self) -> "Place":
        return self.memory.workspaces.locate(self.folder)

    @cached
    def workspace(self) -> str:
        """A call that writes makes the workspace if it is new."""
        if self.writing:
            return self.memory.workspaces.bind(self.place)
        return self.memory.workspaces.identify(self.place) or NOWHERE

    @cached
    def linked(self) -> list[str]:
        """This workspace, and those that share its memory."""
        return [] if self.workspace == NOWHERE else self.memory.workspaces.linked(self.workspace)

    @cached
    def scope(self) -> list[str]:
        return [*self.linked, GLOBAL]

    def to_write(self) -> "Call":
        """The same caller, for background work that writes."""
        writer = Call(self.memory, self.actor, self.folder, writing=True)
        writer.place = self.place
        return writer

    def claim(self, prefix: str) -> Claim:
        """The claim whose id starts so. Beyond the scope, only a person may look."""
        prefix = prefix.strip().strip("[]").lower()
        found = self.memory.ledger.starting_with(prefix) if len(prefix) >= MIN_ID_PREFIX else []
        here = [claim for claim in found if claim.workspace in self.scope]
        if found and not here and self.actor.person and self.writing:
            root = self.memory.workspaces.roots().get(found[0].workspace)
            raise RecallError(
                f"{found[0].short_id} belongs to another workspace", f"run the command in {root}"
            )
        found = here or (found if self.actor.person else [])
        if not found:
            raise RecallError(f"no claim here has the id {prefix[:40]!r}", "recall list --all")
        if len(found) > 1:
            ids = ", ".join(claim.id for claim in found[:5])
            raise RecallError(f"{prefix} starts several ids: {ids}", "give more of the id")
        return found[0]

    def require_person(self, act: str) -> None:
        if not self.actor.person:
            raise RecallError(
                f"only a person at a terminal can {act}",
                "run the command yourself, in a terminal outside the agent",
            )


class UseCase(Generic[Arguments, Result]):
    """A function that a door may run, here or in the daemon."""

    def __init__(
        self, function: Callable[Concatenate[Call, Arguments], Result], *, writes: bool
    ) -> None:
        self.function = function
        self.writes = writes
        self.name = f"{function.__module__.removeprefix(f'{__package__}.')}:{function.__name__}"

    def __call__(self, call: Call, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self.function(call, *args, **kwargs)


def reads(function: Callable[Concatenate[Call, Arguments], Result]) -> UseCase[Arguments, Result]:
    """It leaves the ledger as it is, and so also works in a sandbox."""
    return UseCase(function, writes=False)


def writes(function: Callable[Concatenate[Call, Arguments], Result]) -> UseCase[Arguments, Result]:
    return UseCase(function, writes=True)


def use_case_named(name: str) -> UseCase[..., Any]:
    module, _, function = name.partition(":")
    try:
        found = getattr(import_module(f"{__package__}.{module}"), function, None)
    except ModuleNotFoundError:
        found = None
    if not isinstance(found, UseCase):
        raise RecallError(f"the daemon does not know {name!r}", "recall daemon restart")
    return found
