import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from recall.api import maintenance
from recall.claims import events
from recall.claims.types import GLOBAL, Draft
from recall.memory.index.indexes import Indexes
from recall.memory.service import Memory
from recall.memory.write import corrections, remember
from recall.search import columns
from recall.search.embedder import Embedder
from recall.search.terms import terms
from tests.harness import contents, files_holding

REDIS = "The invoice worker deadlocks when Redis restarts."
FONTS = "Exported PDFs need the glyph bundle inside the image."
DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "overwritten": lambda path: path.write_bytes(bytes(byte ^ 1 for byte in path.read_bytes())),
}


@pytest.fixture(scope="module")
def loaded():
    return Embedder()


@pytest.fixture(autouse=True)
def passes(loaded, monkeypatch):
    """Loads the real model once for all these tests, and notes each text that it is given."""
    given = []

    class Noting(Embedder):
        def __init__(self, **_):
            vars(self).update(vars(loaded))

        def embed_tokens(self, batch):
            given.extend(batch)
            return super().embed_tokens(batch)

    monkeypatch.setattr("recall.search.embedder.Embedder", Noting)
    monkeypatch.setattr("recall.search.loading.model_is_here", lambda: True)
    return given


def found(indexes, workspace, word, deadline=None):
    return [
        claim.text
        for partition in indexes.partitions([workspace], deadline)
        for claim in partition.claims(partition.matching(terms(word), 9, partition.eligible())[0])
    ]


def fresh_indexes(local):
    memory = local.memory
    return Indexes(memory.home.indexes, memory.ledger, memory.background, writable=True)


def is_complete(indexes, workspace):
    [partition] = indexes.partitions([workspace])
    return partition.embedded_count == partition.row_count and partition.is_whole()


@pytest.fixture
def workspace(local):
    workspace = local.add(REDIS, when=("billing hangs",)).workspace
    local.add(FONTS)
    local.memory.indexes.catch_up([workspace])
    return workspace


def test_adding_needs_no_model_and_the_next_search_finds_the_claim(local, passes):
    workspace = local.add(REDIS).workspace
    assert passes == []
    assert found(local.memory.indexes, workspace, "redis") == [REDIS]
    assert is_complete(local.memory.indexes, workspace)


def test_a_restart_embeds_nothing_again(local, workspace, passes):
    passes.clear()
    assert is_complete(fresh_indexes(local), workspace)
    assert passes == []


def test_index_files_are_private(home, workspace):
    assert {path.stat().st_mode & 0o777 for path in home.indexes.rglob("*")} == {0o600, 0o700}


@pytest.mark.parametrize("damage", DAMAGE)
def test_any_damaged_file_is_rebuilt_unasked(local, home, scratch, workspace, damage):
    sound = shutil.copytree(home.indexes, scratch / "sound")
    for path in [path for path, content in contents(home.indexes).items() if content]:
        shutil.rmtree(home.indexes)
        shutil.copytree(sound, home.indexes)
        DAMAGE[damage](path)
        indexes = fresh_indexes(local)
        assert found(indexes, workspace, "redis") == [REDIS], path
        assert is_complete(indexes, workspace), path


@pytest.mark.parametrize("part", ["claims", "keywords", "vectors"])
@pytest.mark.parametrize("damage", ["deleted", "truncated"])
def test_files_damaged_while_loaded_are_rebuilt(local, home, workspace, part, damage):
    for path in home.indexes.glob(f"*/*/{part}/*"):
        DAMAGE[damage](path)
    assert found(local.memory.indexes, workspace, "redis") == [REDIS]
    assert is_complete(local.memory.indexes, workspace)


def test_keywords_overwritten_while_loaded_are_rebuilt(local, home, workspace):
    for path in home.indexes.glob("*/*/keywords/*.fast"):
        DAMAGE["overwritten"](path)
    assert found(local.memory.indexes, workspace, "redis") == [REDIS]


def test_warming_finds_damage_in_a_file_too_large_to_check_on_opening(
    local, home, workspace, monkeypatch
):
    monkeypatch.setattr(columns, "CHECKED_ON_OPENING", 0)
    DAMAGE["overwritten"](next(home.indexes.glob("*/*/vectors/tokens")))
    indexes = fresh_indexes(local)
    indexes.warm([workspace])
    assert is_complete(indexes, workspace)


def test_an_index_from_another_ledger_is_not_believed(local, home, workspace):
    local.close()
    home.ledger.unlink()
    with closing(Memory(home, writable=True)) as memory:
        for number in range(9):
            memory.ledger.append(workspace, str(number), events.Asserted(FONTS, "fact", "hand"))
        assert found(memory.indexes, workspace, "redis") == []
        assert len(found(memory.indexes, workspace, "glyph")) == 9


def test_a_reader_covers_new_events_in_memory_and_writes_nothing(local, home, workspace):
    local.add(latest := "Redis needs appendonly for the queue.")
    before = contents(home.indexes)
    with closing(Memory(home, writable=False)) as reader:
        assert sorted(found(reader.indexes, workspace, "redis")) == [latest, REDIS]
        assert is_complete(reader.indexes, workspace)
    assert contents(home.indexes) == before


def test_where_the_files_cannot_be_written_search_goes_on_in_memory(local, home):
    home.indexes.write_text("not a folder")
    workspace = local.add(REDIS).workspace
    assert found(local.memory.indexes, workspace, "redis") == [REDIS]


def test_a_write_that_is_rolled_back_never_reaches_the_index(local, workspace):
    with pytest.raises(ZeroDivisionError), local.memory.ledger.transaction():  # noqa: PT012
        local.add("Zeppelins need helium.")
        found(local.memory.indexes, workspace, "zeppelins")
        raise ZeroDivisionError
    assert found(local.memory.indexes, workspace, "zeppelins") == []


def test_keywords_answer_while_the_model_is_missing_and_vectors_catch_up(local, monkeypatch):
    workspace = local.add(REDIS).workspace
    with monkeypatch.context() as without_model:
        without_model.setattr("recall.search.loading.model_is_here", lambda: False)
        assert found(local.memory.indexes, workspace, "redis") == [REDIS]
        assert not is_complete(local.memory.indexes, workspace)
    assert is_complete(local.memory.indexes, workspace)


def test_a_prompt_takes_in_a_new_claim_but_leaves_an_import_to_the_background(local, workspace):
    indexes, deadline = local.memory.indexes, time.monotonic() + 600
    local.add(latest := "Zeppelins need helium.")
    assert found(indexes, workspace, "zeppelins", deadline) == [latest]

    drafts = [Draft(f"Kites {number}") for number in range(50)]
    remember.write(local.call(), drafts, remember.Arrival("import"))
    assert found(indexes, workspace, "kites", deadline) == []
    reports = []
    indexes.catch_up([workspace], lambda done, total: reports.append((done, total)))
    assert len(found(indexes, workspace, "kites", deadline)) == 9
    assert reports[-1] == (50, 50)


@pytest.mark.parametrize("made_global", [False, True])
def test_a_rebuild_leaves_no_byte_of_a_purged_claim_and_embeds_nothing(
    local, home, workspace, passes, made_global
):
    claim = local.add("The quokka password hint is zanzibar.", when=("wombat",))
    local.memory.indexes.catch_up([workspace])
    assert files_holding(home.indexes, "zanzibar")
    if made_global:
        claim = corrections.confirm_claim(local.call(person=True), claim, make_global=True)
    local.memory.ledger.purge(claim)
    passes.clear()

    local.memory.indexes.rebuild(GLOBAL if made_global else workspace)
    assert not any(files_holding(home.indexes, word) for word in ("zanzibar", "quokka", "wombat"))
    assert is_complete(local.memory.indexes, workspace)
    assert passes == []


def test_a_purge_cut_short_before_the_rebuild_is_finished_later(local, home, workspace):
    [claim] = local.memory.ledger.holding_text([workspace], REDIS)
    local.memory.ledger.purge(claim)
    indexes = fresh_indexes(local)
    assert found(indexes, workspace, "redis") == []
    indexes.catch_up([workspace])
    assert files_holding(home.indexes, "deadlocks") == []


def test_an_idle_partition_is_dropped_and_comes_back_on_demand(local, workspace, reconfigure):
    indexes = local.memory.indexes
    indexes.drop_idle(local.call().config.daemon.unload_minutes * 60)
    assert indexes.claims_loaded == 2
    reconfigure("daemon.unload_minutes = 1e-9")
    indexes.drop_idle(local.call().config.daemon.unload_minutes * 60)
    assert indexes.claims_loaded == 0
    assert found(indexes, workspace, "redis", time.monotonic() + 600) == [REDIS]


def test_searches_are_answered_all_through_writes_and_reindexing(local, home, workspace):
    def churn():
        for number in range(4):
            local.add(f"Kites {number}", when=("wind",))
            local.memory.indexes.catch_up([workspace])
            assert local.run(maintenance.reindex) == 3 + number

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(churn)
        while not writer.done():
            assert found(local.memory.indexes, workspace, "redis", time.monotonic() + 1) == [REDIS]
            time.sleep(0.002)
    writer.result()
    assert len(found(local.memory.indexes, workspace, "kites")) == 4
    assert len(list((home.indexes / workspace).iterdir())) == 1


def test_files_that_go_during_a_reindex_are_not_replaced_by_its_half_made_ones(
    local, home, workspace
):
    indexes, opened = local.memory.indexes, []

    def lose_the_files_in_use(*_):
        if not opened:
            in_use, half_made = sorted((home.indexes / workspace).iterdir())
            shutil.rmtree(in_use)
            local.add("Kites need wind.")
            opened.extend([indexes.followed([workspace])[0].folder, half_made])

    indexes.reindex([workspace], lose_the_files_in_use)
    assert opened[0] != opened[1]
    assert list((home.indexes / workspace).iterdir()) == [opened[1]]
    assert found(indexes, workspace, "kites") == ["Kites need wind."]
