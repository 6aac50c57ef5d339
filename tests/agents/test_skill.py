import os

from recall.agents.installation import Installation
from recall.agents.registry import AGENTS
from recall.agents.skill import install_skill, remove_skill
from tests.harness import files_holding, git

SKILL = ".claude/skills/recall-learn/SKILL.md"


def settings(project, scope="project"):
    return Installation(AGENTS["claude"], scope, project, os.environ)


def test_install_hooks_brings_the_skill_and_keeps_mining_out_of_the_project(recall, project):
    assert "Mining is on" in recall("install-hooks", "--mine").stdout
    assert "name: recall-learn" in (project / SKILL).read_text()
    written = {path: path.read_bytes() for path in files_holding(project, "")}
    assert "nothing changed" in recall("install-hooks").stdout
    assert written == {path: path.read_bytes() for path in written}
    assert "mine" not in (project / ".claude/settings.json").read_text()
    assert "Mining is off" in recall("uninstall-hooks").stdout
    assert [path.name for path in project.iterdir()] == [".git"]


def test_a_skill_that_the_person_made_their_own_is_left_alone(project):
    install_skill(settings(project))
    (project / SKILL).write_text("My own.")
    assert install_skill(settings(project)) is remove_skill(settings(project)) is None
    assert (project / SKILL).read_text() == "My own."


def test_a_local_skill_stays_out_of_git_and_stays_while_hooks_do(project):
    local = settings(project, "local")
    local.add_hooks()
    local.save()
    install_skill(local)
    assert git(project, "status", "--porcelain") == ""
    assert remove_skill(settings(project)) is None
    assert (project / SKILL).exists()
