"""One run of the page, and one request within it. Nothing here is written to disk."""

from collections import deque
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct
from starlette.responses import HTMLResponse, RedirectResponse, Response

from recall.claims.caching import cached
from recall.claims.errors import RecallError
from recall.daemon.door import Door
from recall.memory import overview
from recall.memory.call import Arguments, Result, UseCase
from recall.memory.judging import Judgement
from recall.web.access import Access
from recall.web.rendering import templates

HERE = "here"  # in an address, the workspace in which the page was started
MAX_UNDOS = 100

Shape = TypeVar("Shape")


class Notice(Struct, frozen=True):
    words: str
    cure: str | None = None
    tone: Literal["done", "signed", "refused"] = "done"
    undoable: bool = False


class Step(Struct, frozen=True):
    """A judgement that can be taken back."""

    workspace: str
    judgement: Judgement
    verb: str
    page: str  # where it was made


class Sitting:
    def __init__(self, door: Door, access: Access) -> None:
        self.door = door
        self.access = access
        self.steps = deque[Step](maxlen=MAX_UNDOS)
        self.skipped: list[str] = []
        self.notice: Notice | None = None  # for the next page
        self.passphrase: str | None = None

    def undoable(self, workspace: str) -> Step | None:
        return next((step for step in reversed(self.steps) if step.workspace == workspace), None)


class Visit:
    def __init__(self, sitting: Sitting, fields: Mapping[str, str]) -> None:
        """The fields are those of the path, the query and the form."""
        self.sitting = sitting
        self.fields = fields
        self.workspace = fields.get("workspace", HERE)
        self.base = f"{sitting.access.prefix}/{self.workspace}"

    def read(self, shape: type[Shape]) -> Shape:
        given = {name: value for name, value in self.fields.items() if value}
        try:
            return msgspec.convert(given, shape, strict=False)
        except msgspec.ValidationError as error:
            raise RecallError(f"the page cannot read that request: {error}") from error

    def run(
        self,
        use_case: UseCase[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        first = self.sitting.door
        with closing(Door(first.home, first.actor, self._folder)) as door:
            return door.run(use_case, *args, **kwargs)

    def page(self, name: str, **context: object) -> Response:
        sitting, here = self.sitting, self.run(overview.whereabouts)
        notice, sitting.notice = sitting.notice, None
        others = {i: root for i, root in here.roots.items() if i != here.workspace}
        return self.render(
            name,
            here=here,
            others=sorted((root.name, root, i) for i, root in others.items() if root.is_dir()),
            notice=notice,
            step=sitting.undoable(self.workspace),
            **context,
        )

    def render(self, name: str, **context: object) -> Response:
        access = self.sitting.access
        html = templates.get_template(f"{name}.html").render(
            context,
            prefix=access.prefix,
            base=self.base,
            form_token=access.form_token,
            writable=self.sitting.door.actor.person,
        )
        return HTMLResponse(html.encode(errors="replace"))  # a folder's name may be any bytes

    def go_to(self, page: str, /, **query: str | None) -> Response:
        given = urlencode({name: value for name, value in query.items() if value})
        return RedirectResponse(f"{self.base}/{page}{'?' if given else ''}{given}", 303)

    @cached
    def _folder(self) -> Path:
        first = self.sitting.door
        if self.workspace == HERE:
            return first.folder
        start = Visit(self.sitting, {}).run(overview.whereabouts)
        # Back in the first workspace, stay in its worktree: signed files are written there.
        root = (start.roots | {start.workspace: first.folder}).get(self.workspace)
        if root is None or not root.is_dir():
            raise RecallError("that workspace's folder is not there", "recall workspace list")
        return root
