"""Writing a Claude Code transcript, a row at a time."""

import json
import uuid
from datetime import UTC, datetime

LESSON = (
    "The root cause is that the proxy silently strips the `Upgrade` header by default, so "
    "websockets never connect unless the route is marked as streaming."
)


class Session:
    def __init__(self, folder, name="one", *, cwd=None, clock=None):
        self.path = folder / f"{name}.jsonl"
        self.name = name
        self.cwd = cwd
        self.clock = clock
        folder.mkdir(parents=True, exist_ok=True)
        self.path.touch()

    def row(self, **fields):
        row = {"uuid": str(uuid.uuid4()), "sessionId": self.name, "gitBranch": "main"}
        if self.cwd:
            row["cwd"] = str(self.cwd)
        if self.clock:
            row["timestamp"] = datetime.fromtimestamp(self.clock(), UTC).isoformat()
        with self.path.open("a") as file:
            file.write(json.dumps(row | fields) + "\n")
        return self

    def person(self, content, **fields):
        return self.row(type="user", message={"role": "user", "content": content}, **fields)

    def agent(self, text, **fields):
        return self._assistant({"type": "text", "text": text}, **fields)

    def tool(self, output="ok", name="Bash", **arguments):
        self._assistant({"type": "tool_use", "name": name, "input": arguments or {"command": "ls"}})
        return self.person([{"type": "tool_result", "content": output}])

    def injected(self, text):
        attachment = {"type": "hook_additional_context", "content": [text]}
        return self.row(type="attachment", attachment=attachment)

    def fork(self, name):
        fork = Session(self.path.parent, name, cwd=self.cwd, clock=self.clock)
        rows = (
            json.loads(line) | {"sessionId": name} for line in self.path.read_text().splitlines()
        )
        fork.path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return fork

    def _assistant(self, block, **fields):
        return self.row(
            type="assistant", message={"role": "assistant", "content": [block]}, **fields
        )
