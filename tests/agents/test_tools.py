import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.agents.tools import MAX_FILES, Arguments, touched

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b c.py\n+cat x\n*** End Patch"


@pytest.mark.parametrize(
    ("command", "read", "edited"),
    [
        ("cat a.py 'b c.py'", ["a.py", "b c.py"], []),
        ("cd src && head -n 20 a.py | grep x", ["src/a.py"], []),
        ("sed -n '1,40p' a.py; nl -ba b.py", ["a.py", "b.py"], []),
        ("grep -n -A 3 'a|b' a.py 2>/dev/null", ["a.py"], []),
        ("grep 404 a.py", ["a.py"], []),
        ("sed -i 's/a/b/' a.py", [], ["a.py"]),
        ("sed -i '' 's/a/b/' a.py", [], ["a.py"]),
        ("cat > a.py <<'END'\ncat b.py\nEND", [], ["a.py"]),
        ("cat *.py $FILE; python a.py 2>&1", [], []),
        ("echo 'cat a.py", [], []),
        (PATCH, [], ["a.py", "b c.py"]),
    ],
)
def test_simple_shell_commands_and_patches_name_their_files(command, read, edited):
    found = touched("Bash", Arguments(command=command), "/shop")
    assert list(found.read) == [f"/shop/{name}" for name in read]
    assert list(found.edited) == [f"/shop/{name}" for name in edited]


@given(st.lists(st.sampled_from([*"<>|&;'\"\\\n ~\0", "cat ", "cd ", "sed ", "a"])).map("".join))
def test_any_command_gives_a_few_absolute_paths(command):
    files = touched("Bash", Arguments(command=command), "/shop").files
    assert len(files) <= 2 * MAX_FILES
    assert all(path.startswith("/") and "\0" not in path for path in files)
