"""Markdown lists of lessons: one claim an item, with what is nested under it.

A heading gives the items below it their topic, their date or their kind.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from recall.capture.importers.decoding import moment
from recall.capture.importers.documents import Block, Document, labelled
from recall.capture.importers.records import KINDS, Record, attempted
from recall.claims.rules import MAX_TOPIC
from recall.claims.types import Draft, Kind

A_LINK = "it only links to another page"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|(?i:(?:\d\d?(?:st|nd|rd|th)?[ -])?"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?[ -]"
    r"(?:\d\d?(?:st|nd|rd|th)?,? )?\d{4})"
)
_LEADING_DATE = rf"[*_\[(]*({_DATE})(?:[\])*]+:?|:[*_]*| [-–—]) +"
_LINK_ONLY = r"\[[^\]]*\]\((?:#[^)]*|[^):]*\.md)\)(?: ?[-–—:].*)?|\[\[[^\]]*\]\]"
_REASONS = ("why", "because", "reason")


class _Section(NamedTuple):
    level: int = 0
    topic: str | None = None
    kind: Kind = "discovery"
    date: str | None = None


def read(name: str, document: Document) -> Iterator[Record]:
    sections = [_Section(date=document.fields.get("date"))]
    for head, *nested in _grouped(document.blocks, 1):
        where = f"{name} line {head.line}"
        if head.role == "heading":
            sections = [section for section in sections if section.level < head.level]
            sections.append(_section(head, sections[-1]))
        elif head.role != "item":
            yield Record(where, skipped="it is not in a list")
        elif nested and re.fullmatch(r".*:[*_]*|\*\*[^*]+\*\*", head.text) and _is_list(nested):
            # A label over a list of its own, such as `Database:`, goes before each lesson.
            label = head.text.strip("*_: ")
            for item, *rest in _grouped(nested, 2):
                where, text = f"{name} line {item.line}", f"{label}: {item.text}"
                yield attempted(where, partial(_record, where, text, rest, sections[-1]))
        else:
            yield attempted(where, partial(_record, where, head.text, nested, sections[-1]))


def _grouped(blocks: list[Block], level: int) -> list[list[Block]]:
    """Each item of that level with what belongs to it, and each other block alone."""
    groups: list[list[Block]] = []
    for block in blocks:
        inside = block.role != "heading" and block.level >= level + (block.role == "item")
        if inside and groups and groups[-1][0].role == "item":
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def _is_list(nested: list[Block]) -> bool:
    labels = {labelled(block.text)[0] for block in nested if block.level == 2}
    return nested[0].role == "item" and not labels & {*_REASONS, "when"}


def _section(heading: Block, above: _Section) -> _Section:
    date = re.search(_DATE, heading.text)
    words = re.sub(_DATE, "", heading.text).strip(" *_:()[]-–—")
    singular = re.sub(r"(?:(?<=ch)e)?s$", "", words.lower().replace(" ", "-").replace("ies", "y"))
    is_topic = 0 < len(words) <= MAX_TOPIC and singular not in KINDS and heading.level > 1
    return _Section(
        heading.level,
        words if is_topic else above.topic,
        KINDS.get(singular, above.kind),
        date[0] if date else above.date,
    )


def _record(where: str, text: str, nested: list[Block], section: _Section) -> Record:
    text = re.sub(r"^\[[ xX]\] ", "", text)
    if re.fullmatch(_LINK_ONLY, text):
        return Record(where, skipped=A_LINK)
    date = re.match(_LEADING_DATE, text)
    parts, reasons, cues = [text[date.end() :] if date else text], [], []
    for block in nested:
        label, rest = labelled(block.text)
        if label in _REASONS:
            reasons.append(rest)
        elif label == "when":
            cues += rest.split(";")
        else:
            ends_clause = block.role != "item" or parts[-1].endswith((".", ":", "!", "?", ";"))
            parts.append(f" {block.text}" if ends_clause else f"; {block.text}")
    draft = Draft(
        "".join(parts),
        "discovery" if section.kind == "decision" and not reasons else section.kind,
        reason=" ".join(reasons) or None,
        when=tuple(cue.strip() for cue in cues),
        topic=section.topic,
        dated=moment(date[1] if date else section.date),
    )
    return Record(where, draft)
