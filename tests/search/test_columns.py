import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recall.search.columns import Growing, Table


def table(folder, *, writable=True, layout="numbers 1"):
    return Table(folder, layout, {"numbers": "<i4"}, writable=writable)


def saved(folder, numbers):
    opened = table(folder)
    opened["numbers"].append(numbers)
    opened.save()
    return opened


def test_what_a_crash_left_past_the_manifest_is_ignored_and_overwritten(scratch):
    crashed = saved(scratch / "t", [1, 2])
    crashed["numbers"].append([8, 9])
    crashed["numbers"].flush()

    assert table(scratch / "t")["numbers"].read().tolist() == [1, 2]
    saved(scratch / "t", [3])
    assert table(scratch / "t")["numbers"].read().tolist() == [1, 2, 3]


def test_files_of_another_layout_are_discarded(scratch):
    saved(scratch / "t", [1, 2])
    assert len(table(scratch / "t", layout="numbers 2")["numbers"]) == 0
    assert not (scratch / "t").exists()


def test_runs_are_read_across_what_is_saved_and_what_is_not(scratch):
    saved(scratch / "t", range(10))
    column = table(scratch / "t", writable=False)["numbers"]
    column.append(range(10, 20))

    @given(st.lists(st.lists(st.integers(0, 20), min_size=2, max_size=2).map(sorted)))
    def check(runs):
        starts, stops = np.array(runs, int).reshape(-1, 2).T
        assert column.gather(starts, stops).tolist() == [n for run in runs for n in range(*run)]

    check()


def test_any_manifest_opens_as_an_empty_table(scratch):
    saved(scratch / "t", [1, 2])

    @given(st.binary())
    def check(junk):
        (scratch / "t" / "manifest").write_bytes(junk)
        assert len(table(scratch / "t", writable=False)["numbers"]) == 0

    check()


@given(st.lists(st.lists(st.integers(0, 99))))
def test_a_growing_array_holds_all_that_was_added(pieces):
    growing = Growing(np.empty(0, int))
    for piece in pieces:
        growing.extend(np.array(piece, int))
    assert growing.array.tolist() == [number for piece in pieces for number in piece]
