"""What a Markdown note says about itself: front matter, headings, tags and `[[links]]`.

Any text parses. Front matter that does not is searched as ordinary text.
"""

import re
from typing import NamedTuple

import yaml

from recall.sources.vaults.names import links_in, without_suffix

MAX_FRONT_MATTER_CHARACTERS = 20_000
MAX_FRONT_MATTER_DEPTH = 20

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.S | re.M)
_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.S | re.M)
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(\S.*)", re.M)
_TAG = re.compile(r"#(?<!\S#)([\w/-]+)")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Section(NamedTuple):
    heading: str | None
    text: str


class Note(NamedTuple):
    title: str
    names: list[str]  # what a link may call it
    properties: dict[str, list[str]]
    tags: list[str]
    links: list[str]
    headings: list[str]
    body: str


def parse_note(path: str, text: str) -> Note:
    front = _FRONT_MATTER.match(text[:MAX_FRONT_MATTER_CHARACTERS])
    properties = _properties(front[1]) if front else None
    body = text[front.end() :] if front and properties is not None else text
    properties = properties or {}
    prose = _without_fences(body)
    marked = _CODE_SPAN.sub(" ", prose)
    name = without_suffix(path.rpartition("/")[2])
    listed = " ".join(properties.get("tags", []) + properties.get("tag", []))
    tags = [*re.findall(r"[\w/-]+", listed), *(t for t in _TAG.findall(marked) if not t.isdigit())]
    aliases = properties.get("aliases", []) + properties.get("alias", [])
    titles = properties.get("title", [])[:1]
    values = " ".join(value for values in properties.values() for value in values)
    return Note(
        title=titles[0] if titles else name,
        names=[name, *titles, *aliases],
        properties=properties,
        tags=list(dict.fromkeys(tag.casefold() for tag in tags)),
        links=links_in(f"{values}\n{marked}"),
        headings=_HEADING.findall(prose),
        body=body,
    )


def sections(body: str) -> list[Section]:
    found, heading, start = [], None, 0
    for match in _HEADING.finditer(_without_fences(body)):
        found.append(Section(heading, body[start : match.start()]))
        heading, start = match[1].rstrip().rstrip("#").rstrip() or match[1], match.end()
    return [*found, Section(heading, body[start:])]


def _without_fences(body: str) -> str:
    """Blank out fenced code, keeping every offset: a `# comment` there is no heading."""
    if "```" not in body and "~~~" not in body:
        return body
    return _FENCED.sub(lambda fence: " " * len(fence[0]), body)


def _properties(source: str) -> dict[str, list[str]] | None:
    """Each top-level key with every value beneath it, as text; None if it is not a YAML mapping.

    Reading the parser's events builds no objects, so aliases cannot multiply.
    """
    properties: dict[str, list[str]] = {}
    values: list[str] | None = None  # those of the key being read
    depth = 0
    try:
        for event in yaml.parse(source, Loader=_LOADER):
            if depth == 0 and isinstance(event, yaml.ScalarEvent | yaml.SequenceStartEvent):
                return None
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_FRONT_MATTER_DEPTH:
                return None
            if isinstance(event, yaml.ScalarEvent) and values is None:
                values = properties.setdefault(event.value.casefold(), [])
                continue
            if isinstance(event, yaml.ScalarEvent) and values is not None and event.value:
                values.append(event.value)
            if depth <= 1:
                values = None
    except (yaml.YAMLError, UnicodeError):
        return None
    return properties
