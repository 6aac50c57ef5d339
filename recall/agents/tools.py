"""Which files a tool call read or edited, as far as its arguments tell.

Nothing is run and the disk is not consulted, so a path may name a folder, or nothing.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

MAX_FILES = 32
MAX_COMMAND_LENGTH = 2000  # of a shell command, this much is parsed
MAX_BRIEF_LENGTH = 20_000  # of a subagent's brief, this much is searched for its task

_READ_TOOLS = frozenset({"Read", "read_file"})
_EDIT_TOOLS = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write", "replace", "write_file"})
_PATCHED = re.compile(r"\n\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)")
_VIEWERS = frozenset({"bat", "cat", "head", "less", "more", "nl", "tail"})
_SCRIPTED = frozenset({"awk", "grep", "jq", "rg", "sed"})  # the first operand is not a file
_PUNCTUATION = "();<>|&\n"
_STATED_TASK = re.compile(
    r"(?im)^[#* ]{0,8}(?:your )?(?:task|goal|objective)(?: is to |[*:]*$|\**:\**)\s*(.+)"
)
_NOT_A_PATH = re.compile(r"[*?$`{\0]|^[-+]|^\d+$|^\.*$|^/dev/")


class Arguments(Struct, frozen=True):
    """Those arguments of any client's tools that recall looks at."""

    file_path: str = ""
    notebook_path: str = ""
    command: str | list[str] = ""
    cmd: str = ""
    workdir: str | None = None
    dir_path: str | None = None
    description: str = ""
    prompt: str = ""
    subagent_type: str | None = None

    @property
    def script(self) -> str:
        """The shell command or patch. A list is `bash -lc SCRIPT` or `apply_patch PATCH`."""
        if isinstance(self.command, str):
            return self.command or self.cmd
        return "".join(self.command[-1:])

    @property
    def task(self) -> str:
        """A subagent's brief with its gist first, since only a long text's ends are read."""
        parts = [self.description, self.prompt]
        if stated := _STATED_TASK.search(self.prompt, 0, MAX_BRIEF_LENGTH):
            parts[1:] = stated[1], self.prompt[: stated.start()], self.prompt[stated.end() :]
        return "\n".join(filter(None, parts))


class Touched(Struct, frozen=True):
    read: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.read + self.edited))


def touched(tool: str, arguments: Arguments, folder: str) -> Touched:
    named = [arguments.file_path or arguments.notebook_path]
    if tool in _READ_TOOLS:
        return Touched(read=_resolved(folder, named))
    if tool in _EDIT_TOOLS:
        return Touched(edited=_resolved(folder, named))
    folder = os.path.join(folder, arguments.workdir or arguments.dir_path or "")
    if "*** Begin Patch" in arguments.script[:MAX_COMMAND_LENGTH]:
        return Touched(edited=_resolved(folder, _PATCHED.findall(arguments.script)))
    return _touched_by_shell(arguments.script, folder)


def _resolved(folder: str, paths: Iterable[str]) -> tuple[str, ...]:
    named = (path for path in paths if path and "\0" not in path)
    whole = (os.path.normpath(os.path.join(folder, os.path.expanduser(path))) for path in named)
    return tuple(dict.fromkeys(whole))[:MAX_FILES]


def _touched_by_shell(script: str, folder: str) -> Touched:
    read: list[str] = []
    edited: list[str] = []
    for (program, *words), outputs in _commands(script):
        program = os.path.basename(program)
        operands = _operands(words)[1:] if program in _SCRIPTED else _operands(words)
        paths = _resolved(folder, (word for word in operands if not _NOT_A_PATH.search(word)))
        edited += _resolved(folder, (word for word in outputs if not _NOT_A_PATH.search(word)))
        in_place = program == "sed" and any(word.startswith(("-i", "--in-")) for word in words)
        if program == "cd" and operands:
            folder = os.path.join(folder, operands[0])
        elif in_place or program == "tee":
            edited += paths
        elif program in _VIEWERS or program in _SCRIPTED:
            read += paths
    return Touched(_resolved("", read), _resolved("", edited))


def _operands(words: list[str]) -> list[str]:
    """The words that are neither options nor the numbers that follow one."""
    return [
        word
        for before, word in pairwise(["", *words])
        if word and word[0] != "-" and not (word.isdigit() and before.startswith("-"))
    ]


def _commands(script: str) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each simple command, and the files to which it is redirected."""
    words: list[str] = []
    outputs: list[str] = []
    tokens = _tokens(script)
    for token in tokens:
        if not token or token.strip(_PUNCTUATION):
            words.append(token)
        elif ">" in token:
            outputs.append(next(tokens, ""))
        elif token.startswith("<<"):
            next(tokens, "")
        elif token != "<" and words:
            yield words, outputs
            words, outputs = [], []
    if words:
        yield words, outputs


def _tokens(script: str) -> Iterator[str]:
    # What follows the line that opens a here-document is data.
    before, opener, after = script[:MAX_COMMAND_LENGTH].partition("<<")
    lexer = shlex.shlex(
        before + opener + after.partition("\n")[0], posix=True, punctuation_chars=_PUNCTUATION
    )
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    try:
        yield from lexer
    except ValueError:  # an unclosed quotation
        return
