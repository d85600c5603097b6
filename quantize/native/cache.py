"""Where object code is kept: in the wheel, or else in the user's cache folder."""

import contextlib
import functools
import os
import stat
import time
from pathlib import Path

from quantize.native.keys import DIGEST_BYTES, digest

IN_WHEEL = Path(__file__).with_name("compiled")
PRIVATE_FOLDER = 0o700
PRIVATE_FILE = 0o600
ENTRY_PATTERN = "*_" + "[0-9a-f]" * 2 * DIGEST_BYTES
MOST_SECONDS_UNUSED = 30 * 24 * 3600

# A batch hands this to its workers, which may be unable to share a folder.
in_memory: dict[str, bytes] = {}


def folder() -> Path:
    return Path(os.environ.get("QUANTIZE_CACHE_DIR") or _usual_folder())


@functools.cache
def _usual_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("quantize", appauthor=False)


def read(key: str) -> bytes | None:
    return in_memory.get(key) or _from_wheel(key) or _from_folder(key)


def write(key: str, code: bytes) -> None:
    import tempfile

    in_memory[key] = code
    folder().mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder()) as scratch:
        draft = Path(scratch, key)
        draft.touch(PRIVATE_FILE)
        draft.write_bytes(digest(key.encode() + code) + code)
        draft.replace(folder() / key)
    _clear_unused()


def _from_wheel(key: str) -> bytes | None:
    try:
        return _if_whole(key, (IN_WHEEL / key).read_bytes())
    except OSError:
        return None


def _from_folder(key: str) -> bytes | None:
    code = None
    with contextlib.suppress(OSError), (folder() / key).open("rb") as file:
        if _is_private(os.fstat(file.fileno())):
            code = _if_whole(key, file.read())
            os.utime(folder() / key)
    return code


def _if_whole(key: str, entry: bytes) -> bytes | None:
    checksum, code = entry[:DIGEST_BYTES], entry[DIGEST_BYTES:]
    return code if checksum == digest(key.encode() + code) else None


def _is_private(status: os.stat_result) -> bool:
    """An entry is run as code, so nobody else may have been able to write it."""
    if not hasattr(os, "geteuid"):
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _clear_unused() -> None:
    """The folder may hold other files too. One of ours has its own name in it, as a symbol."""
    for path in folder().glob(ENTRY_PATTERN):
        with contextlib.suppress(OSError):
            is_old = time.time() - path.stat().st_mtime > MOST_SECONDS_UNUSED
            if is_old and os.fsencode(path.name) + b"\0" in path.read_bytes():
                path.unlink()
