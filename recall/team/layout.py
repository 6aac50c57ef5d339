"""What `.recall/` holds, and the limits on it, whether it is read from git or from disk."""

import re

from recall.claims.errors import RecallError
from recall.team.entries import ID_PATTERN, MAX_ENTRY_BYTES

FOLDER = ".recall"
ENTRIES = f"{FOLDER}/entries"
SIGNERS = f"{FOLDER}/signers"
TEAM_ID = f"{FOLDER}/team-id"

MAX_ENTRIES = 100_000
MAX_SIGNERS_BYTES = 1024 * 1024
NOT_A_FILE = "it is a symbolic link or a folder, not a plain file"


def entry_path(name: str) -> str:
    return f"{ENTRIES}/{name}.md"


def entry_id(path: str) -> str:
    return path.removeprefix(f"{ENTRIES}/").removesuffix(".md")


def check_size(path: str, size: int) -> None:
    limit = MAX_SIGNERS_BYTES if path == SIGNERS else MAX_ENTRY_BYTES
    if size > limit:
        raise RecallError(f"it is larger than {limit // 1024} KB")


def check_count(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise RecallError(f"{ENTRIES} holds more than {MAX_ENTRIES:,} files", "remove old entries")


def parse_team_id(data: bytes) -> str:
    team = data.decode("utf-8-sig", "replace").strip().lower()
    if not re.match(ID_PATTERN, team):
        raise RecallError("it does not hold a team's id")
    return team
