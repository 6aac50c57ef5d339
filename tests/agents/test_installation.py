import json
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.agents.installation import Installation, installed
from recall.agents.registry import AGENTS
from recall.agents.settings import Settings
from recall.claims.errors import RecallError
from recall.hook.launcher import GUARD_LAUNCHER, hook_command
from tests.harness import contents

THEIRS = {"type": "command", "command": "make lint"}


class Machine:
    def __init__(self, folder):
        self.project, self.home = folder / "it's a project", folder / "user"
        subprocess.run(["git", "init", "-q", self.project], check=True)
        self.environment = {"HOME": str(self.home)}

    def write(self, name, text):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def install(self, agent="claude", scope="project", folder=""):
        installation = Installation(AGENTS[agent], scope, self.project / folder, self.environment)
        installation.add_hooks()
        installation.add_server()
        installation.save()
        return installation.changed

    def uninstall(self, agent="claude", scope="project"):
        installation = Installation(AGENTS[agent], scope, self.project, self.environment)
        installation.remove_hooks()
        installation.remove_server()
        installation.save()

    def files(self):
        held = contents(self.project, self.home)
        return {path: content for path, content in held.items() if ".git" not in path.parts}


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("agent", "scope"), [(name, scope) for name, one in AGENTS.items() for scope in one.scopes]
)
def test_a_second_run_changes_no_byte_and_uninstalling_leaves_no_file(machine, agent, scope):
    machine.install(agent, scope)
    written = machine.files()
    assert not machine.install(agent, scope)
    assert machine.files() == written
    [found] = installed(machine.project, machine.environment)
    assert (found.agent, found.scope, found.current) == (agent, scope, True)
    machine.uninstall(agent, scope)
    assert machine.files() == {}


@pytest.mark.parametrize("agent", AGENTS)
def test_project_files_hold_no_path_of_this_machine(machine, agent, tmp_path):
    machine.install(agent)
    for content in machine.files().values():
        assert tmp_path.name.encode() not in content
        assert b"python" not in content


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_other_hooks_unknown_keys_tabs_and_links_are_kept(machine, start, newline):
    settings = {"hooks": {"Stop": [{"hooks": [THEIRS]}]}, "zoë": [1.50, None]}
    text = start + json.dumps(settings, indent="\t").replace("\n", newline)
    real = machine.write("dotfiles/settings.json", text)
    real.chmod(0o640)
    link = machine.project / ".claude/settings.json"
    link.parent.mkdir()
    link.symlink_to(real)
    machine.install()
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    theirs, ours = json.loads(real.read_bytes())["hooks"]["Stop"]
    assert theirs == {"hooks": [THEIRS]}
    assert ours["hooks"][0]["command"] == hook_command("claude", "Stop")
    assert b"\n " not in real.read_bytes()
    machine.uninstall()
    assert real.read_bytes() == text.encode()


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "x"  # why\n\n[mcp_servers.docs]\ncommand = "docs"\n# the end\n',
        '\ufeffmodel = "x"\r\n',
        "mcp_optional_startup_grace_ms = 5000\n",
        'mcp_servers.docs.command = "docs"\n',
        'mcp_servers = {docs = {command = "docs"}}\n',
    ],
)
def test_toml_keeps_its_comments_and_its_other_servers(machine, text):
    config = machine.write(".codex/config.toml", text)
    machine.install("codex")
    assert tomllib.loads(config.read_text("utf-8-sig"))["mcp_servers"]["recall"]["command"] == "sh"
    machine.uninstall("codex")
    assert config.read_bytes() == text.encode()


def test_comments_below_our_toml_table_survive_even_after_it_was_edited(machine):
    machine.install("codex")
    config = machine.project / ".codex/config.toml"
    edited = config.read_text().replace('command = "sh"', "enabled = false\ncommand = 'sh'")
    config.write_text(edited + "\n# about the profile\n[profiles.a]\nmodel = 'x'\n")
    machine.uninstall("codex")
    assert config.read_text().strip() == "# about the profile\n[profiles.a]\nmodel = 'x'"


def test_geminis_comments_are_kept(machine):
    text = '{\n  // mine\n  "ui": {"theme": "//dark"} /* too */\n}\n'
    settings = machine.write(".gemini/settings.json", text)
    machine.install("gemini")
    assert installed(machine.project, machine.environment)[0].current
    machine.uninstall("gemini")
    assert settings.read_text() == text


@pytest.mark.parametrize(
    ("agent", "name", "text", "complaint"),
    [
        ("claude", ".claude/settings.json", '{\n"a": 1,\n"b" 2}', "line 3"),
        ("claude", ".mcp.json", "{\n// no comments here\n}", "line 2"),
        ("claude", ".claude/settings.json", "[]", "should be an object"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": {}}}', "Stop should be a list"),
        ("codex", ".codex/config.toml", "a = 1\nb = = 2\n", "line 2"),
        ("codex", ".codex/config.toml", "mcp_servers = 1\n", "mcp_servers should be"),
    ],
)
def test_a_file_that_does_not_parse_is_untouched(machine, agent, name, text, complaint):
    path = machine.write(name, text)
    with pytest.raises(RecallError, match=complaint):
        machine.install(agent)
    assert machine.files() == {path: text.encode()}


def test_an_older_hook_is_replaced_and_its_neighbour_stays(machine):
    older = {"type": "command", "command": 'sh "$RECALL_HOME/hook.sh" claude Stop'}
    hooks = {"Stop": [{"hooks": [older, THEIRS]}], "PreCompact": [{"hooks": [older]}]}
    path = machine.write(".claude/settings.json", json.dumps({"hooks": hooks}))
    assert not installed(machine.project, machine.environment)[0].current
    machine.install()
    after = json.loads(path.read_text())["hooks"]
    assert set(after) == set(AGENTS["claude"].hooks)
    assert after["Stop"][0] == {"hooks": [THEIRS]}


def test_another_server_named_recall_is_never_touched(machine):
    text = '{"mcpServers": {"recall": {"command": "npx", "args": ["recall"]}}}'
    path = machine.write(".mcp.json", text)
    machine.install()
    machine.uninstall()
    assert path.read_text() == text


def test_local_settings_stay_out_of_git(machine):
    machine.install(scope="local")
    status = ["git", "-c", "core.excludesFile=", "-C", machine.project, "status", "--porcelain"]
    assert subprocess.check_output(status) == b""


def test_from_a_subfolder_the_nearest_settings_are_used(machine):
    machine.write("web/.claude/settings.json", "")
    machine.write("web/src/app.js", "")
    machine.write("api/app.py", "")
    assert machine.install(folder="web/src")[0].path.parent == machine.project / "web/.claude"
    assert machine.install(folder="api")[0].path.parent == machine.project / ".claude"


@given(
    st.sampled_from(["a.json", "a.toml"]),
    st.lists(st.sampled_from([*'{}[]:,="\n 1', '"hooks"', "hooks", "null", "//"])).map("".join),
)
def test_any_file_is_edited_or_refused(tmp_path_factory, name, text):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(text)
    try:
        settings = Settings(path, comments=True)
        settings.add(("hooks", "recall"), {"a": 1})
    except RecallError:
        return
    assert settings.get(("hooks", "recall")) == {"a": 1}


def test_a_comment_alone_keeps_its_object(machine):
    path = machine.write(".gemini/settings.json", text := '{\n  "hooks": {\n    // none\n  }\n}')
    machine.install("gemini")
    machine.uninstall("gemini")
    assert path.read_text() == text


def test_a_schema_line_stays_first(machine):
    path = machine.write(".codex/config.toml", "#:schema config.json\nmodel = 'x'\n")
    machine.install("codex")
    assert path.read_text().startswith("#:schema")


@pytest.mark.parametrize("text", ["model = 'x'", "a = 1\r\nb = 2 # last"])
def test_a_file_with_no_final_line_end_is_left_as_it_was(machine, text):
    path = machine.write(".codex/config.toml", text)
    machine.install("codex")
    machine.uninstall("codex")
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize("agent", ["copilot", "opencode"])
def test_a_hooks_file_of_recalls_own_is_renewed_and_anothers_is_left(machine, agent):
    path = machine.install(agent)[0].path
    written = path.read_text()
    path.write_bytes(("\ufeff" + written.replace("\n", "\r\n")).encode())
    assert not machine.install(agent)
    path.write_text(written.replace("SessionEnd", "Farewell"))
    assert [each.current for each in installed(machine.project, machine.environment)] == [False]
    machine.install(agent)
    assert path.read_text() == written
    path.write_text("Someone else's.")
    with pytest.raises(RecallError, match="is not recall's"):
        machine.install(agent)
    machine.uninstall(agent)
    assert machine.files() == {path: b"Someone else's."}


def test_hooks_of_an_earlier_version_are_faulted_only_for_what_they_lack(machine):
    for agent, name in (("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")):
        guard = hook_command(agent, "PreToolUse", GUARD_LAUNCHER)
        commands = {event: [hook_command(agent, event)] for event in AGENTS[agent].hooks}
        commands["PreToolUse"] = [guard, *commands["PreToolUse"]] if agent == "claude" else [guard]
        hooks = {
            event: [{"hooks": [{"type": "command", "command": one}]} for one in each]
            for event, each in commands.items()
        }
        machine.write(name, json.dumps({"hooks": hooks}))
    found = installed(machine.project, machine.environment)
    assert [(each.current, each.guards) for each in found] == [(True, True), (False, True)]
    machine.install()
    assert "--write-launcher" in (machine.project / ".claude/settings.json").read_text()
