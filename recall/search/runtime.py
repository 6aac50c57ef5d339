"""The model as ONNX Runtime runs it: on the thread that asks, since its own threads would spin.

Optimising the model takes most of the time to load it, so the result is kept beside the download,
for each release of the runtime. That copy is used only if it matches the checksum in its name. Its
weights are mapped, so those of tokens that are never seen take no memory.
"""

import os
import shutil
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from recall.host.home import model_cache
from recall.search.model import REVISION, WEIGHTS, mapped, model_folder

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import
import onnxruntime

_PREFIX = f"optimised-{REVISION[:8]}-{onnxruntime.__version__}-{os.uname().machine}-"
_GRAPH, _WEIGHTS = "model.onnx", "weights"
_LEVEL = onnxruntime.GraphOptimizationLevel


def open_session(*, may_write: bool) -> Any:
    optimised = _find_optimised()
    if optimised is None and may_write:
        # Where the cache cannot be written, the runtime raises errors of its own.
        with suppress(Exception):
            optimised = _save_optimised()
    if optimised:
        return _session(optimised / _GRAPH, _options(_LEVEL.ORT_DISABLE_ALL))
    return _session(model_folder() / WEIGHTS, _options(_LEVEL.ORT_ENABLE_EXTENDED))


def _find_optimised() -> Path | None:
    for folder in model_cache().glob(f"{_PREFIX}*"):
        with suppress(OSError, ValueError):
            if folder == _named(folder):
                return folder
    return None


def _save_optimised() -> Path:
    with tempfile.TemporaryDirectory(dir=model_cache()) as scratch:
        partial = Path(scratch, "model")
        partial.mkdir()
        options = _options(_LEVEL.ORT_ENABLE_EXTENDED)
        options.optimized_model_filepath = str(partial / _GRAPH)
        setting = "session.optimized_model_external_initializers_file_name"
        options.add_session_config_entry(setting, _WEIGHTS)
        _session(model_folder() / WEIGHTS, options)
        if found := _find_optimised():  # another process was quicker
            return found
        target = _named(partial)
        shutil.rmtree(target, ignore_errors=True)
        return partial.rename(target)


def _named(folder: Path) -> Path:
    with mapped(folder / _GRAPH) as graph, mapped(folder / _WEIGHTS) as weights:
        return model_cache() / f"{_PREFIX}{zlib.crc32(weights, zlib.crc32(graph)):08x}"


def _options(level: object) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Both would hold on to the memory of the largest batch ever run.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 4
    return options


def _session(path: Path, options: object) -> Any:
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
