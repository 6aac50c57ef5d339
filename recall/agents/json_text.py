"""Editing a JSON document in place: every byte outside the member concerned is kept.

What is added follows the document's indentation and line ends, and removing it again gives the
text that was there before.
"""

import json
import re
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]

# One that is never closed is taken to the end, or the search would start again inside it.
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|(//[^\r\n]*|/\*.*?\*/)|/\*.*', re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'\n([ \t]+)"')
_scan = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class JsonText:
    def __init__(self, text: str, *, comments: bool = False) -> None:
        """Raises `json.JSONDecodeError`."""
        self._comments = comments
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text)

    def _load(self, text: str) -> None:
        self.text = text
        # The same offsets, with what is not JSON turned to spaces.
        self._bare = re.sub(r"\A\ufeff", " ", text)
        if self._comments:
            self._bare = _STRING_OR_COMMENT.sub(_blank_comment, self._bare)
        self.value = json.loads(self._bare)

    def get(self, keys: Keys) -> Any:
        """The value there, or None."""
        value: Any = self.value
        for key in keys:
            try:
                value = None if isinstance(value, str) else value[key]
            except (LookupError, TypeError):
                return None
        return value

    def is_empty(self, keys: Keys) -> bool:
        """Whether it is an object or array that holds nothing, not even a comment."""
        return self.get(keys) in ({}, []) and not self.text[slice(*self._span(keys))][1:-1].strip()

    def add(self, keys: Keys, value: Any) -> None:
        """Add a last member under a new key, or to an array, under the index after its end."""
        parent, key = keys[:-1], keys[-1]
        if self.get(parent) is None:
            self.add(parent, [value] if isinstance(key, int) else {key: value})
            return
        start, end = self._span(parent)
        members = self._members(start)
        found = _INDENT.search(self._bare)
        unit = found[1] if found else "  "
        written = json.dumps(value, indent=unit, ensure_ascii=False)
        written = written if isinstance(key, int) else f"{json.dumps(key)}: {written}"
        outer = self._indent_at(start)
        if members and "\n" not in self.text[start : members[0].start]:
            addition = " " + re.sub(r"\n[ \t]*", " ", written)
        else:
            inner = self._indent_at(members[0].start) if members else outer + unit
            addition = f"\n{written}".replace("\n", self._newline + inner)
        # After any comment that ends the container, so that it stays on the line it concerns.
        last = members[-1].end if members else start + 1
        at = last + len(self.text[last : end - 1].rstrip())
        if at > last and "\n" not in addition:
            at = last
        if not members and "\n" not in self.text[at:end]:
            addition += self._newline + outer
        comma = "," if members else ""
        self._load(self.text[:last] + comma + self.text[last:at] + addition + self.text[at:])

    def remove(self, keys: Keys) -> None:
        start, _ = self._span(keys[:-1])
        members = self._members(start)
        member = _named(members, keys[-1])
        before = len(self.text[: member.start].rstrip())
        if self._bare[before - 1].isspace() and self.text[member.end] not in "\r\n":
            before = member.start  # what follows must not slide into a comment
        text = self.text
        if member != members[-1]:
            text = _without(text, self._bare.index(",", member.end))
        text = text[:before] + text[member.end :]
        if member == members[-1] and len(members) > 1:
            text = _without(text, self._bare.index(",", members[-2].end))
        if len(members) == 1 and text[start + 1 :].lstrip()[0] in "]}":
            text = text[: start + 1] + text[start + 1 :].lstrip()
        self._load(text)

    def _span(self, keys: Keys) -> tuple[int, int]:
        start, end = self._skip(0), len(self._bare.rstrip())
        for key in keys:
            _, _, start, end = _named(self._members(start), key)
        return start, end

    def _members(self, container: int) -> list[_Member]:
        members: list[_Member] = []
        at = self._skip(container + 1)
        while self._bare[at] not in "]}":
            key, after_key = _scan(self._bare, at) if self._bare[container] == "{" else (None, at)
            value_start = self._skip(after_key)
            end = _scan(self._bare, value_start)[1]
            members.append(_Member(len(members) if key is None else key, at, value_start, end))
            at = self._skip(end)
        return members

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self._bare, at)
        return gap.end() if gap else at

    def _indent_at(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]


def _named(members: list[_Member], key: str | int) -> _Member:
    """Of two members with one key, the last counts, as it does for the clients."""
    return next(member for member in reversed(members) if member.key == key)


def _without(text: str, at: int) -> str:
    return text[:at] + text[at + 1 :]


def _blank_comment(found: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0]
