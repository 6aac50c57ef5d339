import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.agents.json_text import JsonText

VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"/\\*,]}é\n', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(st.text("ab/", max_size=2), VALUES, min_size=1, max_size=4)
INDENTS = st.sampled_from([None, 0, 2, 4, "\t"])


@given(OBJECTS, VALUES, INDENTS, st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_removing_what_was_added_restores_every_byte(document, value, indent, newline, comments):
    text = json.dumps(document, indent=indent).replace("\n", newline) + newline
    edited = JsonText(text, comments=comments)
    edited.add(("new", "list", 0), value)
    assert json.loads(edited.text) == document | {"new": {"list": [value]}}
    edited.remove(("new",))
    assert edited.text == text


@given(OBJECTS, INDENTS, st.data())
def test_any_member_can_be_removed_and_every_comment_stays(document, indent, data):
    key = data.draw(st.sampled_from(list(document)))
    members = [f"{json.dumps(k)}: {json.dumps(v, indent=indent)}" for k, v in document.items()]
    gaps = st.sampled_from(["", "\n", " // note\n", " /* note */ "])
    text = "{" + ",".join(data.draw(gaps) + member + data.draw(gaps) for member in members) + "}"
    edited = JsonText(text, comments=True)
    edited.add(("new",), [1])
    edited.remove((key,))
    assert edited.value == {k: v for k, v in document.items() if k != key} | {"new": [1]}
    edited.remove(("new",))
    assert edited.text.count("note") == text.count("note")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{\n  "b": [\n    2\n  ]\n}'),
        ('{"a": 1}', '{"a": 1, "b": [ 2 ]}'),
        ('{\r\n\t"a": 1\r\n}', '{\r\n\t"a": 1,\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}'),
        ('{\n "a": 1 // one\n}', '{\n "a": 1, // one\n "b": [\n  2\n ]\n}'),
    ],
)
def test_an_addition_follows_the_documents_style(before, after):
    edited = JsonText(before, comments=True)
    edited.add(("b", 0), 2)
    assert edited.text == after
    edited.remove(("b",))
    assert edited.text == before
