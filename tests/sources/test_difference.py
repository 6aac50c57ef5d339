from hypothesis import given
from hypothesis import strategies as st

from recall.sources.difference import MAX_LINE_CHARACTERS, MAX_SHOWN_LINES, difference

files = st.lists(st.sampled_from(["a", "b", "c", "", "\x0c"]), max_size=30)


def text(lines):
    return "".join(f"{line}\n" for line in lines)


@given(files, files)
def test_applying_a_difference_to_then_gives_now(then, now):
    lines = [line for hunk in difference(text(then), text(now)).hunks for line in hunk]
    removed = {line.then for line in lines if line.change == "removed"}
    result = [line for number, line in enumerate(then, 1) if number not in removed]
    for line in lines:
        if line.change == "added":
            result.insert(line.now - 1, line.text)
    assert result == now


def test_a_huge_rewrite_is_counted_whole_and_shown_in_part():
    then = [f"line {number}" for number in range(50_000)]
    now = [line if number % 2 else "x" * 600 + line for number, line in enumerate(then)]
    found = difference(text(then), text(now))
    assert (found.removed, found.added, found.cut) == (25_000, 25_000, True)
    assert sum(map(len, found.hunks)) == MAX_SHOWN_LINES


def test_a_huge_file_in_another_order_still_differs():
    lines = [f"line {number}" for number in range(50_000)]
    assert difference(text(lines), text(reversed(lines))).added == 50_000


def test_a_minified_line_is_clipped():
    [[line]] = difference("", "x" * 100_000).hunks
    assert len(line.text) == MAX_LINE_CHARACTERS + 1
