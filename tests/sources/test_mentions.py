import pytest

from recall.sources.mentions import mentioned

TOUCHED = ["app.py", "api/models.py", "web/models.py", "bin/test", "Makefile", "docs/Plan.md"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The bug is in app.py.", ["app.py"]),
        ("See `./app.py:12` and the Makefile", ["app.py", "Makefile"]),
        ("问题在app.py里", ["app.py"]),
        ("webapp.py, lib/app.py and app.py.bak are others", []),
        ("models.py could be either", []),
        ("api/models.py is one", ["api/models.py"]),
        ("Every test is slow", []),
        ("Run bin/test first", ["bin/test"]),
        ("As [[plan#Goals]] says", ["docs/Plan.md"]),
    ],
)
def test_a_file_is_mentioned_only_by_a_name_that_is_its_alone(text, expected):
    assert mentioned(text, TOUCHED) == expected
