"""Embedding many texts at once, as fast as the idle cores allow and behind every prompt."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from recall.search.embedder import Embedder
from recall.search.passages import Packed, pack

# Larger passes are no faster, take more memory, and keep a prompt waiting longer for a core.
TOKENS_A_PASS = 192
MOST_THREADS = 4
FEW_PASSES = 4  # these run on the caller's thread, since someone is waiting for them


def embed_all(
    embedder: Embedder, texts: Sequence[str], pause: Callable[[], None]
) -> dict[str, Packed]:
    tokens = {text: embedder.tokenize(text) for text in texts}

    def run(batch: list[str]) -> list[tuple[str, Packed]]:
        pause()
        embeddings = embedder.embed_tokens([tokens[text] for text in batch])
        return list(zip(batch, map(pack, embeddings), strict=True))

    batches = list(_of_like_length(tokens))
    if len(batches) <= FEW_PASSES:
        return dict(pair for batch in batches for pair in run(batch))
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    with ThreadPoolExecutor(threads, "embed", initializer=_stand_back) as pool:
        return dict(pair for pairs in pool.map(run, batches) for pair in pairs)


def _of_like_length(tokens: dict[str, list[int]]) -> Iterator[list[str]]:
    waiting = sorted(tokens, key=lambda text: len(tokens[text]))
    while waiting:
        count = max(TOKENS_A_PASS // (len(tokens[waiting[-1]]) + 2), 1)
        yield waiting[-count:]
        del waiting[-count:]


def _stand_back() -> None:
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
