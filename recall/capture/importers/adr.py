"""Architecture decision records, as adr-tools (Nygard's layout) and MADR write them.

Only a decision that was made arrives. One that was superseded arrives before its successor, to
stand behind it, and not at all if that successor is missing.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from recall.capture.importers.decoding import moment, name_of
from recall.capture.importers.documents import Document, labelled
from recall.capture.importers.records import Record, attempted
from recall.claims.rules import tidy
from recall.claims.types import Draft

_NUMBER = r"(?i)(?:adr[ _-]*)?0*([0-9]{1,9})"
_NOT_IN_FORCE = r"(?i)\W*(proposed|draft|rejected|deprecated|withdrawn|obsolete|abandoned)"
_SUPERSEDES = r"(?i)super[sc]edes\b(.*)"
_NUMBERING = r"(?i)^(?:adr[ _-]*[0-9]+[.:]?|[0-9]+(?:[.:]| [-–—]))[ –—-]*"
_TEMPLATE = r"(?i)(?:adr|[0x_-])*template(?:-[a-z]+)?"
_HEAD = ("title", "status", "date")
_DECISIONS = ("decision", "decision outcome", "decisions", "outcome")
_REASONS = (
    *("rationale", "context", "context and problem statement", "problem", "background"),
    *("decision drivers", "consequences"),
)


def is_decision(document: Document) -> bool:
    sections = _sections(document)
    # A list of lessons may well have a heading "Decisions", but it has no status.
    beside = ("status", *_REASONS) if _first(sections, _DECISIONS[:2]) else ("status",)
    return bool(_first(sections, _DECISIONS) and _first(sections, beside))


def read(documents: dict[Path, Document]) -> Iterator[Record]:
    sections = {path: _sections(document) for path, document in documents.items()}
    successors = _successors({path: each.get("status", "") for path, each in sections.items()})
    records = {
        path: attempted(name_of(path), partial(_record, path, each))
        for path, each in sections.items()
    }
    lines = {path: _line_of_successors(path, successors, records) for path in records}
    for path in sorted(records, key=lambda path: -len(lines[path] or ())):
        line = lines[path]
        if line is None:
            yield Record(
                name_of(path), skipped="it was superseded by a record that is not imported"
            )
        else:
            yield replace(records[path], superseded_by=name_of(line[0]) if line else None)


def _sections(document: Document) -> dict[str, str]:
    """The text under each heading, with the title, and the status and date wherever they stand."""
    found = {key: [document.fields[key]] for key in _HEAD if document.fields.get(key)}
    heading = ""
    for block in document.blocks:
        label, rest = labelled(block.text)
        name = re.sub(r"^[\d. ]+", "", block.text.strip("*_: ").lower())
        known = (*_HEAD, *_DECISIONS, *_REASONS)
        if label in _HEAD and (heading in ("", *_HEAD) or block.role == "heading") and rest:
            found.setdefault(label, []).append(rest)
        elif block.role == "heading" and name not in known and block.level == 1 and not heading:
            found.setdefault("title", [block.text])
        elif block.role == "heading" and (name in known or block.level <= 2 or not heading):
            heading = name
        else:
            bullet = "- " if block.role == "item" and heading not in _HEAD else ""
            found.setdefault(heading, []).append(bullet + block.text)
    return {key: "\n".join(lines) for key, lines in found.items()}


def _first(sections: dict[str, str], names: tuple[str, ...]) -> str:
    return next(filter(None, map(sections.get, names)), "")


def _record(path: Path, sections: dict[str, str]) -> Record:
    name, decision = name_of(path), _first(sections, _DECISIONS)
    title = re.sub(_NUMBERING, "", sections.get("title", ""))
    if not decision or re.fullmatch(_TEMPLATE, path.stem):
        return Record(name, skipped="it states no decision")
    status = sections.get("status", "")
    if not _superseded(status) and (found := re.match(_NOT_IN_FORCE, status)):
        return Record(name, skipped=f"its status is {found[1].lower()}")
    draft = Draft(
        f"{title.rstrip('.')}: {decision}" if title else decision,
        "decision",
        title=title or None,
        reason=_first(sections, _REASONS) or f"It is recorded in {name}.",
        files=(tidy(str(path.absolute())),),
        dated=moment(sections.get("date", "").partition("\n")[0]),
    )
    return Record(name, draft, excerpt=True)


def _superseded(status: str) -> re.Match[str] | None:
    return re.search(r"(?i)(?:super[sc]eded|replaced)\b(.*)", status)


def _successors(statuses: dict[Path, str]) -> dict[Path, Path | None]:
    """For each superseded record, the one in front of it. Either of the two may say so."""
    known: dict[tuple[Path, str], Path] = {}
    for path in statuses:
        known[path.parent, path.name] = path
        if number := re.match(_NUMBER, path.name):
            known[path.parent, number[1]] = path

    def named(beside: Path, text: str) -> Path | None:
        keys = [*re.findall(r"([^\s/(\[]{1,255}\.md)", text), *re.findall(_NUMBER, text)[:1]]
        return next(filter(None, (known.get((beside.parent, key)) for key in keys)), None)

    successors: dict[Path, Path | None] = {}
    for path, status in statuses.items():
        if found := _superseded(status):
            successors[path] = named(path, found[1])
    for path, status in statuses.items():
        # A proposal supersedes nothing yet.
        claims = [] if re.match(_NOT_IN_FORCE, status) else re.findall(_SUPERSEDES, status)
        for older in filter(None, (named(path, text) for text in claims)):
            successors[older] = successors.get(older) or path
    return successors


def _line_of_successors(
    path: Path, successors: dict[Path, Path | None], records: dict[Path, Record]
) -> list[Path] | None:
    """None unless it ends in a decision that is in force."""
    line: dict[Path, None] = {}
    while path in successors:
        following = successors[path]
        if following is None or following in line or records[following].draft is None:
            return None
        line[path := following] = None
    return list(line)
