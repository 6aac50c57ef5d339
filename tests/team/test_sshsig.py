import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.claims.errors import RecallError
from recall.team import keys, sshsig
from recall.team.signers import Signer, fingerprint

MESSAGE = b"Cap the pool at 20.\n"


def ssh_keygen(*arguments, stdin=b""):
    done = subprocess.run(["ssh-keygen", *map(str, arguments)], input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def their_key(folder, kind="ed25519", passphrase=""):
    size = ["-b", "2048"] if kind == "rsa" else []
    ssh_keygen("-q", "-t", kind, *size, "-a", "1", "-N", passphrase, "-f", folder / "key")
    return folder / "key"


def never_asked():
    raise AssertionError("asked for a passphrase")


@pytest.mark.parametrize("kind", ["ed25519", "rsa"])
def test_openssh_and_recall_accept_each_others_signatures(tmp_path, kind):
    path = their_key(tmp_path, kind)
    key = keys.open_key(path, never_asked)
    member = Signer("author@example.com", "The Author", sshsig.public_key(key))
    (tmp_path / "signers").write_text(member.line + "\n")
    (tmp_path / "ours").write_text(sshsig.sign(MESSAGE, key))

    said = ssh_keygen(
        *("-Y", "verify", "-n", "recall", "-I", member.email),
        *("-f", tmp_path / "signers", "-s", tmp_path / "ours"),
        stdin=MESSAGE,
    )
    assert member.fingerprint in said
    for digest in ("sha256", "sha512"):
        options = ("-n", "recall", "-O", f"hashalg={digest}", "-f", path)
        theirs = ssh_keygen("-Y", "sign", *options, stdin=MESSAGE)
        assert sshsig.verify(MESSAGE, theirs) == member.key


def test_a_signature_made_for_a_commit_does_not_count(tmp_path):
    theirs = ssh_keygen("-Y", "sign", "-n", "git", "-f", their_key(tmp_path), stdin=MESSAGE)
    with pytest.raises(RecallError, match="another purpose"):
        sshsig.verify(MESSAGE, theirs)


def test_a_new_key_is_private_and_openssh_reads_it(tmp_path):
    path = tmp_path / "keys" / "key"
    key = keys.create_key(path, None)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert fingerprint(ssh_keygen("-y", "-f", path)) == fingerprint(sshsig.public_key(key))


def test_a_locked_key_opens_with_its_passphrase_alone(tmp_path):
    path = their_key(tmp_path, passphrase="open sesame")
    assert keys.open_key(path, lambda: "open sesame")
    for wrong in ("", "open barley"):
        with pytest.raises(RecallError, match="does not open"):
            keys.open_key(path, lambda wrong=wrong: wrong)


def test_a_key_that_cannot_sign_is_refused_with_the_way_out(tmp_path):
    path = their_key(tmp_path, "ecdsa")
    for unusable in (path, path.with_suffix(".pub"), tmp_path / "absent"):
        with pytest.raises(RecallError, match="recall team init"):
            keys.open_key(unusable, never_asked)


@given(st.integers(0, 10_000), st.characters(), st.integers(0, 8))
def test_a_damaged_signature_never_crashes_or_names_another_key(key, place, character, cut):
    good = sshsig.sign(MESSAGE, key)
    place %= len(good)
    try:
        named = sshsig.verify(MESSAGE, good[:place] + character + good[place + cut :])
    except RecallError:
        return
    assert named == sshsig.public_key(key)
