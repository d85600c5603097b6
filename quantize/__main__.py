"""The process that the `quantize` command runs in."""

import contextlib
import faulthandler
import gc
import os
import signal
import sys
import threading
import warnings
from typing import NoReturn

from quantize.files import abandon_drafts

INTERRUPTED = 130
TERMINATED = 143
SIGNAL_POLL_SECONDS = 0.1
REUSED_BLOCK_BYTES = 30 << 20


def run() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads takes 25 ms
    warnings.simplefilter("ignore")  # Pillow's, about metadata that we drop anyway
    signal.signal(signal.SIGINT, lambda *_: _stop(INTERRUPTED))
    signal.signal(signal.SIGTERM, lambda *_: _stop(TERMINATED))
    if sys.stderr:
        faulthandler.enable()  # a crash in a kernel or a decoder says where it was

    bytes(REUSED_BLOCK_BYTES)  # freeing it has glibc keep smaller blocks, not map each afresh
    gc.disable()  # imports make many objects and no garbage
    from quantize.cli.main import main

    gc.freeze()
    gc.enable()

    # Only the main thread takes signals, and it could not while inside a long native call.
    statuses: list[int] = []
    worker = threading.Thread(target=lambda: statuses.append(main(sys.argv[1:])))
    worker.start()
    while worker.is_alive():
        worker.join(SIGNAL_POLL_SECONDS)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, AttributeError):
            stream.flush()
    os._exit(statuses[0] if statuses else 1)  # tearing the interpreter down takes 20 ms


def _stop(status: int) -> NoReturn:
    abandon_drafts()
    os._exit(status)


if __name__ == "__main__":
    run()
