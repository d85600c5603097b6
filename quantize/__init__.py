"""Reduce images to a small palette.

The names load on first use, so that the command can set up its process before NumPy starts.
"""

import importlib
from typing import TYPE_CHECKING, Any

from quantize.errors import QuantizeError, UnreachableError, UsageError

if TYPE_CHECKING:
    from quantize.batch.run import quantize_files
    from quantize.batch.work import Record
    from quantize.cluster.estimator import KMeans
    from quantize.palette.palette import Palette
    from quantize.pipeline.extract import extract_palette
    from quantize.pipeline.result import Result, quantize

__version__ = "0.1.0"
__all__ = [
    "KMeans",
    "Palette",
    "QuantizeError",
    "Record",
    "Result",
    "UnreachableError",
    "UsageError",
    "extract_palette",
    "quantize",
    "quantize_files",
]

_HOMES = {
    "KMeans": "cluster.estimator",
    "Palette": "palette.palette",
    "Record": "batch.work",
    "Result": "pipeline.result",
    "extract_palette": "pipeline.extract",
    "quantize": "pipeline.result",
    "quantize_files": "batch.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
