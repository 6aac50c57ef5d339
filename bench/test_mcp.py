"""A warm `search` through the official MCP client, beside the same search asked of the daemon."""

import sys
import time

import anyio
import pytest
from mcp import Client, StdioServerParameters

from bench.timing import percentile, varied_prompts
from recall.claims.types import Actor
from recall.daemon.door import Door
from recall.memory import recalling

QUERIES = 300
RESULTS = 5


@pytest.mark.parametrize("claims", [100, 10_000])
def test_mcp_search(benchmark, running, data, report, claims):
    store = running(claims, cues=True)
    door = Door(store.home, Actor("bench"), store.project)
    command = ["-P", "-m", "recall", "mcp"]
    server = StdioServerParameters(
        command=sys.executable, args=command, env=store.environment, cwd=store.project
    )
    direct, through = [], []

    async def converse():
        async with Client(server) as client:
            await client.call_tool("search", {"query": "warm up"})
            for query in varied_prompts(data, QUERIES):
                door.run(recalling.search, query, RESULTS)  # so that neither is first to a cache
                started = time.perf_counter()
                expected = door.run(recalling.search, query, RESULTS)
                between = time.perf_counter()
                result = await client.call_tool("search", {"query": query, "limit": RESULTS})
                through.append((time.perf_counter() - between) * 1000)
                direct.append((between - started) * 1000)
                found = result.structured_content["claims"]
                assert [claim["id"] for claim in found] == [claim.id for claim in expected]

    benchmark.pedantic(anyio.run, args=(converse,))
    daemon_ms, mcp_ms = percentile(direct, 50), percentile(through, 50)
    allowed_ms = 1.5 * daemon_ms + 5
    report(
        daemon_ms=daemon_ms, mcp_ms=mcp_ms, allowed_ms=allowed_ms, p95_ms=percentile(through, 95)
    )
    assert mcp_ms <= allowed_ms
