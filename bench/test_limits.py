"""Past each main limit, the real command ends quickly and says why: pytest bench/test_limits.py

Each runs under a cap on memory and processor time, so one that read on would be killed.
"""

import os
import resource
import subprocess
import zipfile

import pytest

from recall.daemon import launch
from recall.hook.launcher import hook_command
from recall.host.home import Home
from tests.harness import RECALL, make_repository

MEMORY_CAP = 600 << 20  # of data; the model's runtime reserves about half of that
SECONDS_CAP = 5
HUGE = (1 << 30) + 1
DEEP = "[" * 1_000_000
ROW = '{"type": "user", "sessionId": "a", "uuid": "a", "message": {"content": "Why?"}}\n'
ENTRY = ".recall/entries/" + "a" * 16 + ".md"


def huge(start=""):
    """A sparse file: its start, then one line of zero bytes."""

    def write(path):
        path.write_text(start)
        os.truncate(path, HUGE)

    return write


def endless(path):
    path.symlink_to("/dev/zero")


def swollen_backup(path):
    with zipfile.ZipFile(path, "w") as zipped:
        zipped.writestr("ledger.db", "a")
        zipped.filelist[0].file_size = 1 << 40


# The command, its file (or `-` for stdin), what that holds, and what the command must say.
REFUSED = {
    "long claim": (["add", "a " * 50_000], "-", "", "2,000"),
    "many cues": (["add", "A b.", *(f"--when=cue {n}" for n in range(5000))], "-", "", "20"),
    "huge import": (["import", "a.jsonl"], "a.jsonl", huge(), "256 MB"),
    "endless import": (["import", "a.jsonl"], "a.jsonl", endless, "no end"),
    "deep import": (["import", "a.jsonl"], "a.jsonl", DEEP, "nested too deeply"),
    "deep mem0": (["import", "a.json", "--from=mem0"], "a.json", DEEP, "nested too deeply"),
    "long import line": (
        ["import", "a.jsonl"],
        "a.jsonl",
        f'{{"text": "{"a " * 10**7}"}}',
        "2,000",
    ),
    "huge markdown": (["import", "a.md"], "a.md", "- a\n" * 3_000_000, "10,000,000"),
    "swollen backup": (["backup", "--restore", "a.zip"], "a.zip", swollen_backup, "32 GB"),
    "huge settings": (["install-hooks"], ".claude/settings.json", huge(), "size"),
    "deep settings": (["install-hooks"], ".claude/settings.json", DEEP, "recursion"),
    "deep toml": (["install-hooks", "--agent=codex"], ".codex/config.toml", f"a={DEEP}", "nest"),
    "huge config": (["list"], "../home/config.toml", huge(), "config.toml"),
    "deep config": (["list"], "../home/config.toml", f"exclude={DEEP}", "config.toml"),
    "huge query line": (["search", "--stdin"], "-", huge(), "line 1"),
    "deep query line": (["search", "--stdin"], "-", DEEP, "line 1"),
    "no transcript": (["capture", "a.jsonl"], "a.jsonl", "{}\n" * 3_000_000, "transcript"),
    "huge team entry": (["team", "verify"], ENTRY, huge(), "64 KB"),
    "huge signers": (["team", "verify"], ".recall/signers", huge(), "1024 KB"),
}
# These are cut or skipped instead, and the command succeeds.
PASSED_OVER = {
    "huge transcript row": (["capture", "a.jsonl"], "a.jsonl", huge(ROW)),
    "deep transcript row": (["capture", "a.jsonl"], "a.jsonl", f'{ROW}{{"a": {DEEP}\n'),
    "huge note": (["notes", "add", "."], "a.md", huge("# A\n")),
    "deep front matter": (["notes", "add", "."], "a.md", f"---\na: {DEEP[:10_000]}\n---\n"),
    "huge source": (["add", "A b.", "--file=a.bin"], "a.bin", huge()),
}
PAYLOADS = {"huge": huge(), "deep": f'{{"cwd": "/", "prompt": "a", "other": {DEEP}'}


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    yield Home(tmp_path / "home")
    launch.stop(Home(tmp_path / "home"))


@pytest.fixture
def capped(tmp_path, home, report):
    project = make_repository(tmp_path / "shop")
    (project / ".recall").mkdir()
    (project / ".recall" / "team-id").write_text("a" * 32)

    def run(command, name, content):
        path, output = project / name, tmp_path / "output"
        path.parent.mkdir(parents=True, exist_ok=True)
        content(path) if callable(content) else path.write_text(content)
        with open(path if name == "-" else os.devnull) as stdin, output.open("w") as printed:
            streams = {"stdin": stdin, "stdout": printed, "stderr": printed}
            process = subprocess.Popen(command, cwd=project, preexec_fn=_cap, **streams)
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        path.unlink()
        report(cpu_seconds=used.ru_utime + used.ru_stime)
        said = output.read_text()
        assert "Traceback" not in said, said[-2000:]
        assert len(said) < 1000
        return process.returncode, said

    return run


@pytest.mark.parametrize("case", REFUSED)
def test_refused(case, capped):
    arguments, name, content, cause = REFUSED[case]
    code, said = capped([*RECALL, *arguments], name, content)
    assert code == 1
    assert cause in said


@pytest.mark.parametrize("case", PASSED_OVER)
def test_passed_over(case, capped):
    arguments, name, content = PASSED_OVER[case]
    code, said = capped([*RECALL, *arguments], name, content)
    assert code == 0, said


@pytest.mark.parametrize("case", PAYLOADS)
def test_a_hook_says_nothing_and_the_daemon_serves_on(case, capped, home):
    home.folder.mkdir()
    home.config.write_text("budget.prompt_ms = 5000\n")
    launch.start(home)
    hook = ["/bin/sh", "-c", hook_command("claude", "UserPromptSubmit")]
    assert capped(hook, "-", PAYLOADS[case]) == (0, "")
    assert launch.answers(home)
    assert " ERROR " not in home.log.read_text()
