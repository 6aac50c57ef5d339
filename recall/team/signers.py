"""The signers file, in OpenSSH's allowed_signers format, with each person's name as the comment.

It says who belongs to the team, and grants nothing: each user decides which keys to trust. A line
that cannot be read is reported by number, and spoils no other line.
"""

import base64
import hashlib
import re

from msgspec import Struct

from recall.claims.errors import RecallError

NAMESPACE = "recall"
MAX_NAME_LENGTH = 100
_OPTION = f'namespaces="{NAMESPACE}"'
# No commas or wildcards: OpenSSH reads those as a pattern of several addresses.
_EMAIL = re.compile(r"[\w.+'=%&~/-]{1,100}@[\w.-]{1,150}")
_DIGIT = "[A-Za-z0-9+/]"
_BASE64 = f"(?:{_DIGIT}{{4}})+(?:{_DIGIT}{{3}}=|{_DIGIT}{{2}}==)?"
_LINE = re.compile(
    rf"(?P<email>\S+)\s+(?:{_OPTION}\s+)?(?P<type>ssh-ed25519|ssh-rsa)\s+(?P<key>{_BASE64})"
    r"(?:\s+(?P<name>.*))?"
)


class Signer(Struct, frozen=True):
    email: str
    name: str
    key: str  # as `ssh-ed25519 AAAA...`

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.key)

    @property
    def handle(self) -> str:
        """What is trusted: a key, for one address."""
        return f"{self.email} {self.fingerprint}"

    @property
    def label(self) -> str:
        return f"{self.name} <{self.email}>".lstrip()

    @property
    def line(self) -> str:
        return f"{self.email} {_OPTION} {self.key} {self.name}".rstrip()


def fingerprint(key: str) -> str:
    """As `ssh-keygen -l` prints it."""
    digest = hashlib.sha256(base64.b64decode(key.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def signer(email: str, name: str, key: str) -> Signer:
    """A signer whose name and address are fit to be shown to people and to agents."""
    name = " ".join(name.split())
    if not _EMAIL.fullmatch(email):
        raise RecallError("the signer's address is not a single e-mail address")
    if len(name) > MAX_NAME_LENGTH or not name.isprintable() or {"<", ">"} & set(name):
        raise RecallError(
            f"the signer's name is over {MAX_NAME_LENGTH} characters, "
            "or holds angle brackets or control characters"
        )
    return Signer(email.lower(), name, key)


def parse_signers(data: bytes) -> tuple[list[Signer], list[str]]:
    """The signers, and what is wrong with each line that names none."""
    found: dict[tuple[str, str], Signer] = {}
    faults = []
    for number, raw in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        line = raw.strip()
        if line and not line.startswith("#"):
            try:
                listed = _parse_line(line)
                found.setdefault((listed.email, listed.key), listed)
            except RecallError as error:
                faults.append(f"line {number}: {error.cause}")
    return list(found.values()), faults


def _parse_line(line: str) -> Signer:
    match = _LINE.fullmatch(line)
    if not match:
        raise RecallError(f"expected EMAIL {_OPTION} ssh-ed25519 KEY NAME")
    return signer(match["email"], match["name"] or "", f"{match['type']} {match['key']}")
