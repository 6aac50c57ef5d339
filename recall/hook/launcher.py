"""The shell between an agent's settings and the client.

The command in the settings holds no path of this machine, so it can be committed. It reads the
launcher of the user's own home, if there is one, and exits 0 whatever that does.
"""

import marshal
import sys
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from shlex import quote

from recall.hook import client

LAUNCHER = "hook.sh"
MCP_LAUNCHER = "mcp.sh"
COMPILED_CLIENT = "client.pyc"
_PYC_HEADER = MAGIC_NUMBER + bytes(12)
# Gemini expands $NAME, ${NAME} and ${NAME:-default} itself, and badly. It leaves ${NAME-} alone.
_FIND_HOME = (
    'recall_data=${XDG_DATA_HOME-}; [ "${recall_data-}" ] || recall_data=~/.local/share; '
    'recall_home=${RECALL_HOME-}; [ "${recall_home-}" ] || recall_home=${recall_data-}/recall'
)


def hook_command(agent: str, event_name: str) -> str:
    # The launcher is read, not run, which saves starting a second shell.
    launcher = f'"${{recall_home-}}/{LAUNCHER}"'
    return (
        f"trap 'exit 0' EXIT; set -- {agent} {event_name}; {_FIND_HOME}; "
        f"[ -r {launcher} ] && . {launcher}"
    )


def mcp_command() -> str:
    """For `sh -c`, so that a project's settings can name the MCP server without a path."""
    return f'{_FIND_HOME}; . "${{recall_home-}}/{MCP_LAUNCHER}"'


def mcp_script(models: Path) -> str:
    return f"""\
{_preamble(models)}
RECALL_HOME=$recall_home exec {quote(sys.executable)} -EP -m recall mcp
"""


def launcher_script(models: Path, prompt_ms: int, session_start_ms: int) -> str:
    python, source = quote(sys.executable), quote(client.__file__)
    marker = quote(str(Path(client.__file__).with_name("off.py")))
    arguments = f'"$recall_home" {prompt_ms} {session_start_ms} "$@"'
    return f"""\
{_preamble(models)}
[ -f {source} ] || exit 0
exec 2>/dev/null
if [ "${{RECALL_OFF:-0}}" != 0 ]; then
    [ "$2" = SessionStart ] && {python} -IS {marker} "$recall_home"
    exit 0
fi
# The source runs only if the interpreter has changed, and refuses the bytecode.
{python} -IS "$recall_home/run/{COMPILED_CLIENT}" {arguments} ||
    {python} -IS {source} {arguments}
"""


def compiled_client() -> bytes:
    source = Path(client.__file__).read_bytes()
    return _PYC_HEADER + marshal.dumps(compile(source, "client.py", "exec", optimize=2))


def _preamble(models: Path) -> str:
    return f"""\
# Written by recall, and again each time its daemon starts.
[ "$RECALL_MODEL_DIR" ] || export RECALL_MODEL_DIR={quote(str(models))}"""
