"""Compile, cache and call Numba kernels, and split work over threads."""

from quantize.native.kernel import helper, kernel
from quantize.native.threads import available_cores, in_threads, spans

__all__ = ["available_cores", "helper", "in_threads", "kernel", "spans"]
