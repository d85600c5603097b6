"""The command's pool of worker processes."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import Any

from quantize.files import abandon_drafts
from quantize.native import cache
from quantize.native.precompile import compile_missing

MOST_ON_WINDOWS = 61  # it can wait on no more handles


class Processes(Executor):
    """A process pool that carries on after losing a worker, and never outlives the command."""

    def __init__(self, jobs: int) -> None:
        self.jobs = min(jobs, MOST_ON_WINDOWS) if sys.platform == "win32" else jobs
        compile_missing()  # here and once, not in every worker
        self.pool = self._start()

    def submit(self, work: Callable[..., Any], /, *args: Any, **keywords: Any) -> Future[Any]:
        try:
            return self.pool.submit(work, *args, **keywords)
        except BrokenExecutor:
            self.pool = self._start()
            return self.pool.submit(work, *args, **keywords)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self.pool.shutdown(wait, cancel_futures=cancel_futures)

    def _start(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        return ProcessPoolExecutor(self.jobs, context, _start_worker, (cache.in_memory,))


def _start_worker(kernels: dict[str, bytes]) -> None:
    cache.in_memory.update(kernels)

    def wait_and_end() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            abandon_drafts()
            os._exit(1)

    threading.Thread(target=wait_and_end, daemon=True).start()
