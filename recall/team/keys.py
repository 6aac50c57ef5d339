"""A person's signing key: an OpenSSH private key file, opened only in their own process."""

from collections.abc import Callable
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_ssh_private_key,
)

from recall.claims.errors import RecallError
from recall.host.files import make_private_folder, write_atomically
from recall.team.sshsig import MIN_RSA_BITS, PrivateKey

_OWN_KEY = "run `recall team init` without --key, for a key of recall's own"


def create_key(path: Path, passphrase: str | None) -> PrivateKey:
    key = Ed25519PrivateKey.generate()
    lock = BestAvailableEncryption(passphrase.encode()) if passphrase else NoEncryption()
    make_private_folder(path.parent)
    write_atomically(path, key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, lock))
    return key


def open_key(path: Path, ask_passphrase: Callable[[], str]) -> PrivateKey:
    """Load the key, asking for a passphrase only if it has one."""
    try:
        data = path.read_bytes()
        key = load_ssh_private_key(data, None)
    except OSError as error:
        raise RecallError(
            f"cannot read the signing key {path}: {error.strerror}", "recall team init"
        ) from error
    except TypeError:  # how cryptography says that the key is encrypted
        try:
            key = load_ssh_private_key(data, ask_passphrase().encode())
        except (TypeError, ValueError, UnsupportedAlgorithm):
            raise RecallError(f"that passphrase does not open {path}") from None
    except (ValueError, UnsupportedAlgorithm):
        raise RecallError(
            f"{path} is not an OpenSSH private key that recall can use", _OWN_KEY
        ) from None
    if isinstance(key, Ed25519PrivateKey):
        return key
    if isinstance(key, RSAPrivateKey) and key.key_size >= MIN_RSA_BITS:
        return key
    raise RecallError(f"{path} is neither Ed25519 nor RSA of {MIN_RSA_BITS} bits", _OWN_KEY)
