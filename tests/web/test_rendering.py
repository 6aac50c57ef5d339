import html
import re

from hypothesis import given
from hypothesis import strategies as st

from recall.claims.wording import printable
from recall.web.rendering import prose

texts = st.text("<>&\"'`/ altİ.*(\\\n\u202e") | st.text()


@given(texts, texts)
def test_prose_keeps_the_text_and_adds_no_markup_but_its_own(text, query):
    bare = re.sub("</?(code|mark|strong)>", "", str(prose(text, query.split())))
    assert "<" not in bare
    assert re.sub("[`*]", "", html.unescape(bare)) == re.sub("[`*]", "", printable(text))


def test_bold_is_set_and_other_stars_are_kept():
    assert prose("**Run `gc`:** now") == "<strong>Run <code>gc</code>:</strong> now"
    assert prose("`a **b** c`") == "<code>a **b** c</code>"
    for text in ("pass **kwargs and **options", "src/**/*.py or lib/**/x", "2**8 or 2**9"):
        assert prose(text) == text
