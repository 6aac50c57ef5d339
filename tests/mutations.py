"""Strategies that break one part of sound input, so as to get past the first check."""

import copy

from hypothesis import strategies as st

AWKWARD = [
    *("", " ", "\0", "a\0b", "\n", "\x1b[2J", "\ud800", "/\udcff", "界", "İ", "²", "a" * 5000),
    *("/", "..", "../..", "~nobody/x", "/" + "a/" * 3000, "C:\\", "*", "[", "%s", "{0}", "'", "-x"),
    *("0001-01-01T00:00:00", "9999-12-31T23:59:59-23:59", "nan", "9" * 5000),
]
TEXT = st.sampled_from(AWKWARD) | st.text(max_size=8)
VALUES = TEXT | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)


@st.composite
def mutated(draw, sound):
    """A JSON value with one or two members, at any depth, replaced or removed."""
    value = copy.deepcopy(sound)
    for _ in range(draw(st.integers(1, 2))):
        if members := list(_members(value)):
            parent, key = members[draw(st.integers(0, len(members) - 1))]
            if draw(st.integers(0, 5)):
                parent[key] = draw(VALUES)
            else:
                del parent[key]
    return value


@st.composite
def spliced(draw, sound):
    """A text with one stretch replaced."""
    start = draw(st.integers(0, len(sound)))
    return sound[:start] + draw(TEXT) + sound[start + draw(st.integers(0, 12)) :]


def _members(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _members(value[key])
