"""How a note is laid out in the full-text index, and how a query is read against that.

A query is words, "exact phrases", `#tags`, `[[links]]` and `key:value` properties. Any text is a
valid query: nothing reaches the library's own parser.
"""

import re
from typing import NamedTuple

from tantivy import Document, Filter, Occur, Query, SchemaBuilder, TextAnalyzerBuilder, Tokenizer

from recall.sources.vaults.markdown import Note
from recall.sources.vaults.names import link_key, links_in, without_suffix

FORMAT = 1  # raise it when the layout changes, and every index is rebuilt
MAX_QUERY_CHARACTERS = 2_000
MAX_QUERY_PARTS = 32

ANALYZER_NAME = "words"
ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(80))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stemmer("english"))
    .build()
)
_WEIGHTS = {"names": 3.0, "headings": 1.5, "about": 1.5, "body": 1.0}
_builder = SchemaBuilder()
for _field in _WEIGHTS:
    _builder.add_text_field(_field, stored=_field == "body", tokenizer_name=ANALYZER_NAME)
for _field in ("path", "title", "tags", "tagged", "called", "links", "properties"):
    _stored = _field in ("path", "title", "tags")
    _builder.add_text_field(_field, stored=_stored, tokenizer_name="raw", index_option="basic")
SCHEMA = _builder.build()

# Chinese and Japanese are written without spaces: each character is indexed as a word, and a word
# is looked for as a phrase.
GAP = "\u200b"
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff])")
_PART = re.compile(
    r"""(?P<link>\[\[[^\[\]]+\]\])
      | (?:\#|tag:\#?)(?P<tag>(?!\d+(?!\S))[\w/-]+)
      | (?P<key>[\w-]+):(?:"(?P<quoted>[^"]+)"|(?P<value>[^\s"]+))
      | "[^"]+" | [^\s"]+""",
    re.X,
)


class Asked(NamedTuple):
    """A note must pass every filter; it should hold every phrase."""

    filters: list[Query]
    phrases: list[Query]
    text: str  # the words to look for in a snippet

    def query(self, occur: Occur) -> Query:
        clauses = [(Occur.Must, query) for query in self.filters]
        if self.phrases:
            clauses.append((Occur.Must, Query.boolean_query([(occur, q) for q in self.phrases])))
        return Query.boolean_query(clauses)


def document(path: str, note: Note) -> Document:
    values = [(key, value) for key, values in note.properties.items() for value in values]
    folders = path.rpartition("/")[0]
    fields = {
        "path": path,
        "title": note.title,
        "tags": note.tags,
        "tagged": [parent for tag in note.tags for parent in _with_parents(tag)],
        "called": [link_key(name) for name in note.names],
        "links": [link_key(link) for link in note.links],
        "properties": [f"{key}:{value.casefold()}" for key, value in values],
        "names": [spaced(name) for name in note.names],
        "headings": [spaced(heading) for heading in note.headings],
        "about": [spaced(text) for text in (folders, *note.tags, *(v for _, v in values))],
        "body": spaced(note.body),
    }
    return Document.from_dict(fields, SCHEMA)


def read_query(text: str) -> Asked:
    filters, phrases, words = [], [], []
    for part in list(_PART.finditer(text[:MAX_QUERY_CHARACTERS]))[:MAX_QUERY_PARTS]:
        if part["tag"]:
            filters.append(_exactly("tagged", part["tag"].casefold()))
            words.append(part["tag"])
        elif part["link"] and (targets := links_in(part["link"])):
            filters.append(_any([linking_to(targets), Query.boost_query(called(targets[0]), 10)]))
            words.append(without_suffix(targets[0]))
        elif choices := _in_any_field(part[0]):
            if part["key"]:
                wanted = f"{part['key']}:{part['quoted'] or part['value']}"
                choices.append(_exactly("properties", wanted.casefold()))
            phrases.append(_any(choices))
            words.append(part[0].strip('"'))
    return Asked(filters, phrases, " ".join(words))


def _exactly(field: str, value: str) -> Query:
    return Query.term_query(SCHEMA, field, value, index_option="basic")


def called(name: str) -> Query:
    return _exactly("called", link_key(name))


def linking_to(names: list[str]) -> Query:
    return _any([_exactly("links", link_key(name)) for name in names])


def spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(rf"{GAP}\1{GAP}", text)


def _in_any_field(text: str) -> list[Query]:
    terms: list[str | tuple[int, str]] = [*ANALYZER.analyze(spaced(text))]
    if not terms:
        return []
    return [
        Query.boost_query(
            Query.phrase_query(SCHEMA, field, terms)
            if len(terms) > 1
            else Query.term_query(SCHEMA, field, terms[0], index_option="freq"),
            weight,
        )
        for field, weight in _WEIGHTS.items()
    ]


def _any(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _with_parents(tag: str) -> list[str]:
    parts = tag.split("/", 16)
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
