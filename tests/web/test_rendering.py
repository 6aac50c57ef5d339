import html
import re

from hypothesis import given
from hypothesis import strategies as st

from recall.claims.wording import printable
from recall.web.rendering import prose

texts = st.text("<>&\"'`/ altİ.*(\\\n\u202e") | st.text()


@given(texts, texts)
def test_prose_keeps_the_text_and_adds_no_markup_but_its_own(text, query):
    bare = re.sub("</?(code|mark)>", "", str(prose(text, query.split())))
    assert "<" not in bare
    assert html.unescape(bare).replace("`", "") == printable(text).replace("`", "")
