import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.search.terms import MAX_TERM_LENGTH, terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the retries are failing", ["retri", "fail"]),
        ("parseHTTPHeader", ["parsehttpheader", "pars", "http", "header"]),
        ("MAX_POOL_SIZE", ["max_pool_size", "max", "pool", "size"]),
        ("run --dry-run", ["run", "--dry-run", "dri", "run"]),
        ("src/db.py.", ["src/db.py", "db.py", "src", "db", "py"]),
        ("the worker’s queue", ["worker", "queue"]),
        ("数据库迁移", ["数据", "据库", "库迁", "迁移"]),
        ("Redisのキー", ["redi", "キー"]),
        ("订单的缓存", ["订单", "缓存"]),
        ("ひらがな", ["ひら", "らが", "がな"]),
        ("ＲＥＤＩＳ", ["redi"]),
    ],
)
def test_code_is_found_whole_and_in_parts(text, expected):
    assert terms(text) == expected


@given(st.text(st.characters(codec=None)))
def test_any_text_gives_short_terms_that_can_be_stored(text):
    for term in terms(text + "\ud83d"):
        assert term.split() == [term]
        assert len(term) <= MAX_TERM_LENGTH
        assert term.encode()
