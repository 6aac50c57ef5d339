"""Signatures in OpenSSH's SSHSIG format, interchangeable with those of `ssh-keygen -Y`.

Every signature is bound to the namespace "recall", so one made with the same key for a commit or
a file never counts here, nor ours there.
"""

import base64
import hashlib
import textwrap

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPublicKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_ssh_public_key,
)

from recall.claims.errors import RecallError
from recall.team.entries import CHANGED
from recall.team.signers import NAMESPACE

PrivateKey = Ed25519PrivateKey | RSAPrivateKey

MIN_RSA_BITS = 2048
_BEGIN = "-----BEGIN SSH SIGNATURE-----"
_END = "-----END SSH SIGNATURE-----"
_MAGIC = b"SSHSIG"
_HEADER = _MAGIC + (1).to_bytes(4)
_DIGESTS = {b"sha256": hashlib.sha256, b"sha512": hashlib.sha512}
_RSA_HASHES = {b"rsa-sha2-256": hashes.SHA256(), b"rsa-sha2-512": hashes.SHA512()}


def public_key(key: PrivateKey) -> str:
    """The public half, as `ssh-ed25519 AAAA...`."""
    return key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def sign(message: bytes, key: PrivateKey) -> str:
    data = _signed_data(message, b"sha512")
    if isinstance(key, Ed25519PrivateKey):
        signature = _pack(b"ssh-ed25519", key.sign(data))
    else:
        signature = _pack(b"rsa-sha2-512", key.sign(data, PKCS1v15(), hashes.SHA512()))
    public = base64.b64decode(public_key(key).split()[1])
    blob = _HEADER + _pack(public, NAMESPACE.encode(), b"", b"sha512", signature)
    return "\n".join([_BEGIN, *textwrap.wrap(base64.b64encode(blob).decode(), 70), _END, ""])


def verify(message: bytes, armored: str) -> str:
    """Return the public key that signed the message. Whether to trust it is another matter."""
    try:
        public, namespace, _reserved, digest, signature = _unpack(_unarmor(armored))
        if namespace != NAMESPACE.encode():
            raise RecallError("its signature was made for another purpose")
        algorithm, proof = _unpack(signature)
        line = _unpack(public)[0] + b" " + base64.b64encode(public)
        key, data = load_ssh_public_key(line), _signed_data(message, digest)
        if isinstance(key, Ed25519PublicKey) and algorithm == b"ssh-ed25519":
            key.verify(proof, data)
        elif isinstance(key, RSAPublicKey) and key.key_size >= MIN_RSA_BITS:
            key.verify(proof, data, PKCS1v15(), _RSA_HASHES[algorithm])
        else:
            raise UnsupportedAlgorithm(repr(algorithm))
    except InvalidSignature:
        raise RecallError(CHANGED) from None
    except UnsupportedAlgorithm:
        raise RecallError(f"its key is neither Ed25519 nor RSA of {MIN_RSA_BITS} bits") from None
    except (ValueError, LookupError):
        raise RecallError("its signature is damaged") from None
    return line.decode()


def _signed_data(message: bytes, digest: bytes) -> bytes:
    return _MAGIC + _pack(NAMESPACE.encode(), b"", digest, _DIGESTS[digest](message).digest())


def _unarmor(armored: str) -> bytes:
    first, *middle, last = armored.strip().split("\n")
    blob = base64.b64decode("".join(middle), validate=True)
    if (first, last) != (_BEGIN, _END) or not blob.startswith(_HEADER):
        raise ValueError("not an SSH signature")
    return blob.removeprefix(_HEADER)


def _pack(*strings: bytes) -> bytes:
    return b"".join(len(string).to_bytes(4) + string for string in strings)


def _unpack(data: bytes) -> list[bytes]:
    strings = []
    while data:
        end = 4 + int.from_bytes(data[:4])
        if end > len(data):
            raise ValueError("cut short")
        strings.append(data[4:end])
        data = data[end:]
    return strings
