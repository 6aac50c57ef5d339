"""Making the indexes anew from the ledger, while the old ones go on answering."""

from recall.claims.types import GLOBAL
from recall.memory.call import Call, writes


@writes
def reindex(call: Call, everywhere: bool = False) -> int:
    """Returns the number of live claims that were indexed."""
    memory = call.memory
    workspaces = [*memory.ledger.register("workspace"), GLOBAL] if everywhere else call.scope
    memory.indexes.reindex(workspaces, call.progress)
    return memory.ledger.count(workspaces)
