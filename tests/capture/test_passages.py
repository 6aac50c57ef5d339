from hypothesis import given
from hypothesis import strategies as st

from recall.capture.passages import MAX_PASSAGE, passages

CAUSE = "The pool keeps connections for longer than the proxy does."


def texts(message):
    return [passage.text for passage in passages(message)]


def test_interjections_narration_and_questions_are_left_off():
    assert texts(f"Found it! {CAUSE} Let me fix that. Shall I commit it as well, or wait?") == [
        CAUSE
    ]


def test_a_sentence_that_points_back_comes_with_what_it_points_to():
    message = f"{CAUSE}\n\nThis is why the first query after a pause fails."
    assert texts(message) == [message]


def test_code_quotations_and_tables_are_not_the_agents_prose():
    assert texts(f"```\n{CAUSE}\n```\n\n> {CAUSE}\n\n| a |\n| - |\n| {CAUSE} |") == []


def test_a_full_stop_inside_code_ends_no_sentence():
    sentence = "Calling `a. b` fails, e.g. on version 1.2 of the client library."
    assert texts("x" * 390 + ". " + sentence)[-1] == sentence


PIECES = [CAUSE, " ", "\n", "\r\n", "\n\n", "- ", "1. ", "`", ":", "\t", "# "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=40).map("".join))
def test_a_passage_is_verbatim_and_short(message):
    for passage in passages(message):
        assert message[passage.start : passage.end] == passage.text
        assert len(passage.text) <= MAX_PASSAGE
