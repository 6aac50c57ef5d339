"""The coding agents that recall knows."""

from pathlib import Path

from recall.agents.adapter import Adapter, Environment
from recall.agents.claude import Claude
from recall.agents.codex import Codex
from recall.agents.gemini import Gemini
from recall.agents.transcripts import read_header
from recall.claims.errors import RecallError

AGENTS: dict[str, Adapter] = {agent.name: agent for agent in (Claude(), Codex(), Gemini())}


def agent_of(transcript: Path) -> Adapter:
    """The agent that wrote the transcript, known by its first rows."""
    for adapter in AGENTS.values():
        if read_header(adapter, transcript):
            return adapter
    raise RecallError(
        f"{transcript} is not a transcript of Claude Code, Codex or Gemini CLI",
        "name a session's .jsonl file, or run: recall capture --history",
    )


def past_transcripts(root: Path, environment: Environment) -> list[tuple[Adapter, Path]]:
    """Every agent's sessions that were started in or under the folder, oldest first."""
    found = [
        (adapter, path)
        for adapter in AGENTS.values()
        for path in adapter.transcripts(root, environment)
    ]
    return sorted(found, key=lambda pair: pair[1].stat().st_mtime)
