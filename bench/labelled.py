"""Labelled sets: folders of `claims.jsonl`, `prompts.jsonl` and perhaps `cues.jsonl`."""

from pathlib import Path
from typing import TypeVar

import msgspec

from recall.claims.types import Draft, Kind

OWN_DATA = Path(__file__).parent / "data"
DISTRACTORS = 10_000

Row = TypeVar("Row")


class Prompt(msgspec.Struct, frozen=True):
    text: str
    scope: str = ""
    style: str = "foreign"
    relevant: frozenset[str] = frozenset()


class Lesson(msgspec.Struct, frozen=True):
    id: str
    text: str = ""
    scope: str = ""
    kind: Kind = "discovery"
    reason: str | None = None
    files: tuple[str, ...] = ()
    when: tuple[str, ...] = ()

    def draft(self, *, cues: bool) -> Draft:
        when = self.when if cues else ()
        return Draft(self.text, self.kind, reason=self.reason, files=self.files, when=when)


class Project(msgspec.Struct, frozen=True):
    name: str
    lessons: list[Lesson]
    prompts: list[Prompt]


def read_rows(path: Path, shape: type[Row]) -> list[Row]:
    return msgspec.json.Decoder(shape).decode_lines(path.read_bytes())


def read_projects(folder: Path) -> list[Project]:
    lessons = read_rows(folder / "claims.jsonl", Lesson)
    if (folder / "cues.jsonl").exists():
        cues = {row.id: row.when for row in read_rows(folder / "cues.jsonl", Lesson)}
        lessons = [msgspec.structs.replace(row, when=cues[row.id]) for row in lessons]
    prompts = read_rows(folder / "prompts.jsonl", Prompt)
    return [
        Project(
            name,
            [lesson for lesson in lessons if lesson.scope == name],
            [prompt for prompt in prompts if prompt.scope == name],
        )
        for name in dict.fromkeys(lesson.scope for lesson in lessons)
    ]
