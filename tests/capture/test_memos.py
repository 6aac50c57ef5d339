import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.capture.instruction import INSTRUCTION
from recall.capture.memos import read_memos
from recall.claims.types import Draft

TEXT = "We dropped the queue rewrite."
WHOLE = Draft(
    TEXT, "decision", reason="it loses order.", when=("speed it up", "switch"), files=("a/q.py",)
)
PLAIN = (
    f"Memo (decision): {TEXT}\nBecause: it loses order.\nWhen: speed it up; switch\nFiles: a/q.py"
)


def drafts(reply):
    return [memo.draft for memo in read_memos(reply)]


@pytest.mark.parametrize(
    "memo",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\n\n"),
        PLAIN.replace("\n", "  \n"),
        PLAIN.replace("\n", " "),
        PLAIN.replace(" ", "\N{NO-BREAK SPACE}"),
        "- " + PLAIN.replace("\n", "\n- "),
        PLAIN.replace("\n", "\n  * "),
        "**" + PLAIN.replace(": ", ":** ").replace("\n", "\n**"),
        "**" + PLAIN.replace(": ", "**: ").replace("\n", "\n**"),
        "**" + PLAIN.replace("\n", "**\n**") + "**",
        "_" + PLAIN.replace("\n", "_\n_") + "_",
        "---\n📝 " + PLAIN + "\n---",
        PLAIN.replace("Memo (decision)", "MEMO [Decision]").replace("Because", "because"),
        PLAIN.replace("Memo (decision)", "Memo - decision"),
        PLAIN.replace("Memo (decision): ", "### Memo (decision)\n"),
        PLAIN.replace("the queue", "the\nqueue").replace("it up", "it\n  up"),
        PLAIN.replace("When: speed it up; switch\n", "When:\n- speed it up\n- switch\n\n"),
        PLAIN.replace("a/q.py", "`a/q.py:12`"),
        PLAIN + "\nAnything else?",
        PLAIN + "\n\nAnything else?",
    ],
)
def test_a_memo_is_read_however_a_model_writes_it(memo):
    assert drafts(f"Done.\n\n{memo}") == [WHOLE]


@pytest.mark.parametrize(
    "reply",
    [
        f"```\n{PLAIN}\n```",
        f"````md\n```\n{PLAIN}\n```\n````",
        f"~~~\n{PLAIN}",
        f"> {PLAIN}",
        f"Like so:\n\n    Memo (discovery): {TEXT}",
        f'"Memo (discovery): {TEXT}"',
        f"`Memo (discovery): {TEXT}`",
        f"<!--\n{PLAIN}\n-->",
        f"The file says Memo (discovery): {TEXT}",
        "- **memo**: an optional note on the payment",
        "Memory: 4 GB",
    ],
)
def test_what_is_quoted_or_merely_mentioned_is_no_memo(reply):
    assert drafts(reply) == []


def test_the_optional_lines_are_understood():
    reply = "Memo (Failed approach): No.\nTopic: queues\nSeverity: High\nReplaces: [1A2B3C4D]"
    assert drafts(reply) == [
        Draft("No.", "failed-approach", severity="high", topic="queues", replaces="1a2b3c4d")
    ]


def test_a_decision_needs_only_its_first_line():
    bare, reasoned = drafts(f"Memo (decision): {TEXT}\nMemo (decision): We poll because it works.")
    assert (bare.kind, bare.text) == ("discovery", TEXT)
    assert (reasoned.kind, reasoned.reason) == ("decision", "it works.")


@pytest.mark.parametrize("reply", ["Memo (musing): Hm.", "Memo (discovery):", INSTRUCTION])
def test_an_unknown_kind_or_no_text_is_malformed(reply):
    assert drafts(reply) == [None]


def test_the_instruction_is_short():
    assert len(INSTRUCTION) <= 900


PIECES = ["Memo", " (fact)", ":", "When:", "Files:", "\n", "\r", "- ", "**", "```", ">", "\0", "x"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join))
def test_any_reply_can_be_read(reply):
    assert all(0 <= memo.start < memo.end <= len(reply) for memo in read_memos(reply))


@pytest.mark.parametrize("text", ["none needed for this change.", "**Nothing to record.**"])
def test_saying_that_there_is_no_memo_is_no_memo(text):
    assert drafts(f"Done.\n\nMemo: {text}") == []


def test_quoted_cues_may_be_parted_by_commas():
    [draft] = drafts(f'Memo: {TEXT}\nWhen: "speed it up", "slow, then stuck"')
    assert draft.when == ("speed it up", "slow, then stuck")


@pytest.mark.parametrize(
    "sign_off", ["Let me know if you need more.", "Anything else?", "I've pushed it.", "All done."]
)
@pytest.mark.parametrize(
    "fields", ["", "\nBecause: it loses order.", "\nWhen: speed it up; switch"]
)
def test_a_sign_off_is_no_part_of_the_memo_above_it(fields, sign_off):
    assert drafts(f"Memo: {TEXT}{fields}\n{sign_off}") == drafts(f"Memo: {TEXT}{fields}")


def test_a_memo_may_go_on_in_a_sentence_on_a_line_of_its_own():
    [draft] = drafts(f"Memo: {TEXT}\nYou must poll instead.\nWhen: speed it up;\nIs it stuck?")
    assert (draft.text, len(draft.when)) == (f"{TEXT} You must poll instead.", 2)
