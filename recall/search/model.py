"""The one embedding model: where it lives, whether it is whole, and its download.

The revision is pinned because the gate is calibrated to it. A file counts only if its checksum
matches, so a download that was cut short or tampered with is never loaded.
"""

import hashlib
import mmap
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from recall.claims.errors import RecallError
from recall.host.home import model_cache

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
NAME = f"{REPOSITORY}@{REVISION}"
WEIGHTS = "onnx/model_quantized.onnx"
TOKENIZER = "tokenizer.json"
CHECKSUMS = {
    # With this one, fastembed can load the folder too: it is the reference for our vectors.
    "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    WEIGHTS: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
DIMENSIONS = 384
VOCABULARY = 30_522


def model_folder() -> Path:
    """The pinned revision, in the layout of a Hugging Face cache."""
    return model_cache() / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION


def model_is_here() -> bool:
    return all(map(_is_whole, CHECKSUMS))


def fetch_model() -> None:
    """Download what is missing or damaged, with a progress bar if stderr is a terminal."""
    for name in CHECKSUMS:
        if not _is_whole(name):
            _download(name)


@cache
def load_tokenizer() -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    return Tokenizer.from_file(model_folder() / TOKENIZER).compile()


def mapped(path: Path) -> mmap.mmap:
    """So that a checksum is one call, which leaves the interpreter to other threads throughout."""
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _is_whole(name: str) -> bool:
    try:
        with mapped(model_folder() / name) as content:
            return hashlib.sha256(content).hexdigest() == CHECKSUMS[name]
    except (OSError, ValueError):  # an empty file cannot be mapped
        return False


def _download(name: str) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    cure = "check the network, then run `recall reindex`; until then keywords answer alone"
    path = model_folder() / name
    try:
        # With no network this fails at once, where the download would try again for half a minute.
        url = hf_hub_url(REPOSITORY, name, revision=REVISION)
        get_hf_file_metadata(url, token=False, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        _discard(path)
        hf_hub_download(REPOSITORY, name, revision=REVISION, cache_dir=model_cache(), token=False)
    except Exception as error:  # each release of the hub's HTTP client has its own errors
        reason = str(error).strip().partition("\n")[0]
        raise RecallError(f"the embedding model could not be fetched: {reason}", cure) from error
    if not _is_whole(name):
        _discard(path)
        raise RecallError(f"the downloaded {name} does not match its checksum", cure)


def _discard(path: Path) -> None:
    # The cache links each name to a blob, and would link a damaged blob again.
    path.resolve().unlink(missing_ok=True)
    path.unlink(missing_ok=True)


if __name__ == "__main__":  # how the daemon downloads without holding an HTTP client for good
    fetch_model()
