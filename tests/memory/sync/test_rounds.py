"""Whatever becomes of the place or of a round, nothing is lost and the next round completes."""

import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
import zlib
from contextlib import contextmanager

import pytest

from recall.api import sync
from recall.claims.errors import RecallError
from recall.claims.types import Draft
from recall.memory.sync import publishing
from recall.memory.write.remember import Arrival, write
from recall.store.database import Database
from recall.sync.log import HEAD
from recall.sync.state import ROOT, load_setup
from tests.harness import contents, files_holding, git
from tests.machines import PASSPHRASE, Machine, make_place, put_back, settle

either_place = pytest.mark.parametrize("place", ["folder", "git"], indirect=True)


def files_of(machine, place):
    return sorted((place / ROOT / machine.id).iterdir())


def plain_text_in(machine, folder):
    """All that the key opens of a folder, or of every object that a repository's branches reach."""
    if (folder / "objects").exists():
        listed = git(folder, "rev-list", "--objects", "--all").splitlines()
        blobs = (line.split()[0] for line in listed if line.split()[1:])
        sealed = [
            subprocess.check_output(["git", "cat-file", "blob", b], cwd=folder) for b in blobs
        ]
    else:
        sealed = contents(folder).values()
    return repr([load_setup(machine.home).keys[0].unseal(data, object) for data in sealed])


@either_place
def test_the_place_shows_nothing_and_a_purge_leaves_it(laptop, desktop, place):
    secret = laptop.add("The zanzibar host is flaky.")
    laptop.add("Deploys need the VPN.")
    settle(laptop, desktop)
    assert "zanzibar" in plain_text_in(laptop, place)
    stored = [*contents(place).values()]
    stored += [zlib.decompress(path.read_bytes()) for path in place.glob("objects/??/*")]
    assert not any(word in data for data in stored for word in (b"zanzibar", b"shop", b"acme"))
    desktop.purge(secret)
    settle(desktop, laptop)
    for folder in (place, laptop.home.sync / "git", desktop.home.sync / "git"):
        assert "zanzibar" not in plain_text_in(laptop, folder)
    assert "VPN" in plain_text_in(laptop, place)
    if place.suffix:
        assert git(desktop.home.sync / "git", "fsck", "--unreachable") == ""


@pytest.mark.parametrize("place", ["git"], indirect=True)
def test_a_remote_that_keeps_all_history_still_syncs_after_a_purge(laptop, desktop, place):
    git(place, "config", "receive.denyNonFastForwards", "true")
    secret = laptop.add("The zanzibar host is flaky.")
    laptop.sync()
    laptop.purge(secret)
    laptop.add("Afterwards.")
    laptop.sync()
    desktop.sync()
    assert (desktop.texts(), files_holding(desktop.home.folder, "zanzibar")) == (
        ["Afterwards."],
        [],
    )


def test_a_round_carries_only_what_is_new(laptop, desktop, place, monkeypatch):
    monkeypatch.setattr(publishing, "SEGMENT_EVENTS", 100)
    drafts = [Draft(f"Lesson {os.urandom(4).hex()}, number {n}.") for n in range(400)]
    write(laptop.call(), drafts, Arrival("import"))
    settle(laptop, desktop)
    for number in range(16):
        write(laptop.call(), [Draft(f"One more, number {number}.")], Arrival("import"))
        reports = laptop.sync(), desktop.sync()
        assert max(each.bytes_read + each.bytes_written for each in reports) < 4000
    assert len(files_of(laptop, place)) == 7  # the head, the summary, and 4 + 1 of events
    assert (laptop.sync().bytes_written, len(desktop.texts())) == (0, 416)


def flip(path, _):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "changed": flip,
    "cut": lambda path, _: path.write_bytes(path.read_bytes()[:-1]),
    "emptied": lambda path, _: path.write_bytes(b""),
    "missing": lambda path, _: path.unlink(),
    "replaced by an older one": lambda path, older: shutil.copy(older(path), path),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_faulty_file_changes_nothing_until_its_writer_mends_it(
    laptop, desktop, place, scratch, damage
):
    def older(path):
        saved = scratch / "saved" / ROOT / laptop.id
        return saved / HEAD if path.name == HEAD else max(set(saved.iterdir()) - {saved / HEAD})

    laptop.add("First.")
    settle(laptop, desktop)
    shutil.copytree(place, scratch / "saved")
    for number, is_head in enumerate((True, False)):
        laptop.add(f"Seen {number}.")
        settle(laptop, desktop)
        before, earlier = desktop.claims(), files_of(laptop, place)
        laptop.add(f"New {number}.")
        laptop.sync()
        [new] = set(files_of(laptop, place)) - set(earlier)
        DAMAGE[damage](new.with_name(HEAD) if is_head else new, older)
        with pytest.raises(RecallError, match=f"nothing was taken from machine {laptop.id}"):
            desktop.sync()
        assert desktop.claims() == before
        assert laptop.id in desktop.run(sync.sync_status).cause
        assert laptop.sync().mended
        desktop.sync()
        assert desktop.claims() == laptop.claims()
        assert desktop.run(sync.sync_status).cause is None


def test_a_log_that_is_replayed_whole_brings_no_purged_claim_back(laptop, desktop, place, scratch):
    secret = laptop.add("The zanzibar host is flaky.")
    settle(laptop, desktop)
    shutil.copytree(place, scratch / "saved")
    laptop.purge(secret)
    settle(laptop, desktop)
    put_back(scratch / "saved", place)
    with pytest.raises(RecallError, match="replay"):
        desktop.sync()
    settle(laptop, desktop)
    assert (desktop.claims(), "zanzibar" in plain_text_in(laptop, place)) == ({}, False)
    shutil.copytree(place / ROOT / laptop.id, place / ROOT / ("0" * 16))
    with pytest.raises(RecallError, match="a copy of another machine's"):
        desktop.sync()


def test_a_folder_may_be_copied_in_any_order_and_set_up_before_that(machines, scratch):
    here, there = (make_place(scratch / name) for name in ("here", "there"))
    laptop, desktop = machines.make("laptop"), machines.make("desktop")
    for machine, place in ((laptop, here), (desktop, there)):
        assert machine.act(sync.set_up, str(place), PASSPHRASE) == 0
    laptop.add("Deploys need the VPN.")
    laptop.sync()
    target = there / ROOT / laptop.id
    for order in itertools.permutations(files_of(laptop, here)):
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir()
        for path in order[:-1]:
            shutil.copy(path, target)
        if (target / HEAD).exists():
            with pytest.raises(RecallError, match="is missing"):
                desktop.sync()
        assert desktop.claims() == {}
    shutil.copy(order[-1], target)
    (target / "head (conflicted copy)").write_text("left by the other tool")
    desktop.sync()
    assert desktop.claims() == laptop.claims()


@either_place
def test_a_place_that_is_offline_is_named_and_not_made_anew(laptop, desktop, place):
    settle(laptop, desktop)
    laptop.add("Written offline.")
    away = place.rename(place.with_name("away"))
    with pytest.raises(RecallError, match=place.name):
        laptop.sync()
    status = laptop.run(sync.sync_status)
    assert (status.worked < status.tried, place.exists()) == (True, False)
    away.rename(place)
    settle(laptop, desktop)
    assert desktop.texts() == ["Written offline."]


@contextmanager
def full(place):
    """It takes nothing over 2,000 bytes."""
    if place.suffix:
        git(place, "config", "receive.maxInputSize", 2000)
        yield
        git(place, "config", "--unset", "receive.maxInputSize")
        return
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@either_place
def test_a_place_that_is_full_keeps_what_it_had(laptop, desktop, place):
    laptop.add("First.")
    laptop.sync()
    write(laptop.call(), [Draft(f"Lesson {n}.") for n in range(200)], Arrival("import"))
    with full(place), pytest.raises(RecallError, match=r"too large|exceeds maximum"):
        laptop.sync()
    desktop.sync()
    assert desktop.texts() == ["First."]
    settle(laptop, desktop)
    assert desktop.claims() == laptop.claims()


def test_a_restored_machine_gets_back_what_it_had_sent(laptop, desktop, place):
    laptop.add("Before the backup.")
    backup = laptop.back_up()
    secret = laptop.add("The zanzibar host is flaky.")
    desktop.add("From the desktop.")
    settle(laptop, desktop)
    laptop.restore(backup)
    laptop.add("After the restore.")
    settle(laptop, desktop)
    assert (laptop.claims(), len(laptop.claims())) == (desktop.claims(), 4)
    laptop.purge(secret)
    laptop.sync()
    assert "zanzibar" not in plain_text_in(laptop, place)


def test_a_copy_of_a_whole_home_becomes_a_machine_of_its_own(laptop, machines, scratch):
    laptop.add("Before the copy.")
    laptop.sync()
    laptop.close()
    shutil.copytree(laptop.home.folder, scratch / "copy" / "home")
    laptop.reopen()
    copy = machines.make("copy")
    laptop.add("From the laptop.")
    copy.add("From the copy.")
    settle(laptop, copy)
    assert (laptop.claims(), len(copy.claims())) == (copy.claims(), 3)
    assert laptop.id != copy.id


def test_a_new_place_gets_the_claims_of_a_machine_that_is_gone(laptop, desktop, machines, scratch):
    laptop.add("From the laptop.")
    settle(laptop, desktop)
    new = make_place(scratch / "new")
    desktop.act(sync.set_up, str(new), PASSPHRASE)
    desktop.sync()
    third = machines.make("third", new)
    third.sync()
    assert third.texts() == ["From the laptop."]


def round_killed_at(point, folder, only_git):
    """In a process of its own, which dies before its nth step that changes a file or a store."""
    machine, steps, begin = Machine(folder), itertools.count(), Database.transaction

    def step(is_git=False):
        if is_git == only_git and next(steps) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    def transaction(database):
        if not database.in_transaction:
            step()
        return begin(database)

    def audit(event, arguments):
        if event == "subprocess.Popen" and {"fast-import", "push", "rev-list"} & {*arguments[1]}:
            step(is_git=True)
        elif event in ("os.rename", "os.remove") and "indexes" not in str(arguments[0]):
            step()

    Database.transaction = transaction
    sys.addaudithook(audit)
    machine.sync()
    os._exit(0)


@either_place
def test_a_round_may_be_killed_at_any_point(machines, place, scratch):
    laptop, desktop = machines.make("all/laptop", place), machines.make("all/desktop", place)
    secret = laptop.add("The zanzibar host is flaky.")
    settle(laptop, desktop)
    laptop.add("From the laptop.")
    desktop.add("From the desktop.")
    desktop.purge(secret)
    desktop.sync()
    saved = {f: scratch / "saved" / str(n) for n, f in enumerate((laptop.home.folder, place))}
    saved[desktop.home.folder] = scratch / "saved" / "desktop"
    machines.close()
    for folder, copy in saved.items():
        shutil.copytree(folder, copy)
    is_git = bool(place.suffix)  # the other steps are the same in either place
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__, "recall.memory.index.feed"])
    for point in itertools.count():
        for folder, copy in saved.items():
            put_back(copy, folder)
        child = processes.Process(target=round_killed_at, args=(point, laptop.folder, is_git))
        child.start()
        child.join()
        with Machine(laptop.folder) as one, Machine(desktop.folder) as other:
            other.sync()  # what the killed round left in the place is sound as it is
            one.sync()
            other.sync()
            assert one.texts() == other.texts() == ["From the desktop.", "From the laptop."]
            assert (one.id, one.ledger.first_fault()) == (laptop.id, None)
            assert files_holding(one.home.folder, "zanzibar") == []
            assert "zanzibar" not in plain_text_in(one, place)
        if child.exitcode != -signal.SIGKILL:
            break
    assert (child.exitcode, point >= 3) == (0, True)
