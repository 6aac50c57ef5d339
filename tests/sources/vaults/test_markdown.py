from hypothesis import given
from hypothesis import strategies as st

from recall.sources.vaults.markdown import parse_note, sections
from recall.sources.vaults.schema import document, read_query

MARKS = [
    "---\n",
    "\n",
    "# ",
    "#",
    "```",
    "[[",
    "]]",
    "|",
    ": ",
    "- ",
    "[",
    "{",
    "&a",
    "*a",
    '"',
    "? ",
]
markdown = st.lists(st.sampled_from([*MARKS, "tags", "a"]) | st.text(max_size=4)).map("".join)


@given(markdown, markdown)
def test_any_text_is_a_note_and_a_query(front, body):
    note = parse_note("a.md", f"---\n{front}\n---\n{body}")
    assert note.body.endswith(body)
    assert document("a.md", note)["path"] == ["a.md"]
    assert all(section.text in note.body for section in sections(note.body))
    assert len(read_query(body).text) <= 2 * len(body)


def test_code_numbers_and_anchors_are_not_headings_tags_or_links():
    text = "# Real ##\n#idea, #12, a/#top `#span`\n```sh\n# comment #tag [[no]]\n```\n![[Yes#part]]"
    note = parse_note("a.md", text)
    assert (note.tags, note.links) == (["idea"], ["Yes"])
    assert [section.heading for section in sections(text)] == [None, "Real"]


def test_properties_are_read_as_text_in_every_way_of_writing_them():
    front = 'Tags: "#one, two"\naliases:\n  - Other\nempty:\ndate: 2027-13-45\nup: "[[Home]]"'
    note = parse_note("folder/Note.MD", f"---\n{front}\nmore: {{a: [no]}}\n---\nBody")
    assert (note.tags, note.names, note.links) == (["one", "two"], ["Note", "Other"], ["Home"])
    assert (note.properties["date"], note.properties["more"]) == (["2027-13-45"], ["a", "no"])
    assert note.body == "Body"


def test_front_matter_nested_too_deeply_is_ordinary_text():
    text = f"---\na: {'[' * 5000}{']' * 5000}\n---\n"
    assert parse_note("a.md", text).body == text
