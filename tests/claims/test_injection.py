import re

from hypothesis import given
from hypothesis import strategies as st

from recall.claims.injection import MAX_CHARACTERS, block
from recall.claims.types import Claim

pieces = st.sampled_from(
    ["<", "/", " ", "\n", "\u200b", "\x1b", "\u2028", "RECALL-notes", ">", "x" * 400]
)
texts = st.lists(pieces | st.text(max_size=5), max_size=12).map("".join)


def claim(text):
    return Claim(
        id="a" * 16,
        text=text,
        reason=text,
        kind="fact",
        state="confirmed",
        origin="hand",
        workspace="shop",
        created=0,
        trust=0.8,
    )


@given(st.lists(texts, min_size=1, max_size=3))
def test_a_block_keeps_its_budget_its_wrapper_and_one_line_a_claim(held):
    made = block(map(claim, held), now=0)
    assert len(made.text) <= MAX_CHARACTERS
    assert len(made.text.splitlines()) == len(made.claims) + 3
    assert len(re.findall(r"(?i)<\s*/?\s*recall-notes", made.text)) == 2
    assert "\x1b" not in made.text


def test_code_stays_readable():
    assert (
        "Map<String, List<Long>> if a < b"
        in block([claim("Map<String, List<Long>> if a < b")], 0).text
    )
