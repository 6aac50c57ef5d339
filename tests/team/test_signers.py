import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.team import sshsig
from recall.team.signers import Signer, parse_signers


@pytest.fixture(scope="module")
def member(key):
    return Signer("author@example.com", "Thé Author", sshsig.public_key(key))


@pytest.mark.parametrize(
    "layout",
    ["{}", "\ufeff{}\r\n", "# the team\n\n  {}  \n\n", "{0}\n{0}\n"],
)
def test_the_file_reads_the_same_however_it_was_saved(member, layout):
    for line in (member.line, member.line.replace(" ", "\t").replace("author@", "Author@")):
        assert parse_signers(layout.format(line).encode()) == ([member], [])


@pytest.mark.parametrize("principal", ["*@example.com", "a@example.com,b@example.com", "<<<<<<<"])
def test_a_bad_line_is_named_and_spoils_no_other(member, principal):
    signers, faults = parse_signers(f"{principal} {member.key}\n{member.line}\n".encode())
    assert signers == [member]
    assert [fault[:7] for fault in faults] == ["line 1:"]


@given(st.integers(0, 200), st.binary(), st.integers(0, 20))
def test_any_bytes_give_signers_or_faults(member, place, inserted, cut):
    line = member.line.encode()
    signers, _ = parse_signers(line[:place] + inserted + line[place + cut :])
    assert all(signer.fingerprint.startswith("SHA256:") for signer in signers)
