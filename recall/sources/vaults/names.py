"""Which files are notes, and the ways of naming one."""

import re
from unicodedata import normalize

SUFFIXES = (".md", ".markdown")
_SKIPPED_FOLDERS = ("node_modules",)
_WIKI_LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")


def is_listed(name: str) -> bool:
    """Whether a file or folder of this name is part of a vault."""
    return is_text(name) and not name.startswith(".") and name not in _SKIPPED_FOLDERS


def is_text(name: str) -> bool:
    """A file name may be any bytes, but only text can be stored or sent."""
    return "\0" not in name and (name.isascii() or name.encode(errors="replace").decode() == name)


def is_note(path: str) -> bool:
    return path.lower().endswith(SUFFIXES) and all(map(is_listed, path.split("/")))


def links_in(text: str) -> list[str]:
    """The notes that `[[folder/Note#heading|shown as]]` links lead to."""
    targets = (re.split(r"\\?\||#", link)[0].strip() for link in _WIKI_LINK.findall(text))
    return list(dict.fromkeys(target for target in targets if target))


def plain(path: str) -> str:
    """A note's path without what people leave out or vary: the suffix and the letter case."""
    return normalize("NFC", without_suffix(path.strip())).casefold()


def link_key(name: str) -> str:
    """What all the ways of writing a link to one note have in common."""
    return plain(name.rpartition("/")[2])


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name
