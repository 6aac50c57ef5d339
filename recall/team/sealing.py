"""From an entry to its signed file, and back. Only a file that its signature covers is opened."""

from recall.claims.errors import RecallError
from recall.team import layout, sshsig
from recall.team.entries import (
    TeamEntry,
    join_signature,
    message_of,
    parse_message,
    split_signature,
)
from recall.team.signers import Signer, signer


def seal(entry: TeamEntry, key: sshsig.PrivateKey) -> bytes:
    message = message_of(entry)
    data = join_signature(message, sshsig.sign(message, key))
    unseal(layout.entry_path(entry.id), data, entry.team)  # never hand out what others would refuse
    return data


def unseal(path: str, data: bytes, team: str | None) -> tuple[TeamEntry, Signer]:
    """The entry in the file at that path, if it is intact and was signed for this team."""
    layout.check_size(path, len(data))
    message, signature = split_signature(data)
    key = sshsig.verify(message, signature)
    entry = parse_message(message)
    if entry.team != team:
        raise RecallError("it was signed for another team")
    if path != layout.entry_path(entry.id):
        raise RecallError("its file is not named after its id")
    return entry, signer(entry.signer, entry.name, key)
