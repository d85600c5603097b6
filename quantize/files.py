"""Writing files so that a failure, a full disk or a kill leaves what was there."""

import contextlib
import errno
import os
import stat
from pathlib import Path
from typing import BinaryIO, TypeAlias

from quantize.errors import about

PathLike: TypeAlias = str | os.PathLike[str]

DRAFT_SUFFIX = ".quantize-draft"
COPY_BYTES = 1 << 20

_drafts: set[Path] = set()


def write_file(path: PathLike, content: bytes | BinaryIO, durable: bool = False) -> None:
    """Write a draft and rename it. With `durable`, the data reach the disk before the rename."""
    with about(os.fspath(path)):
        try:
            old = Path(path).stat()
        except FileNotFoundError:
            old = None
        if old and not stat.S_ISREG(old.st_mode):  # a pipe or a device is written to, not replaced
            with Path(path).open("wb") as stream:
                copy(content, stream)
            return
        check_writable(path)
        target = Path(path).resolve()
        draft = target.with_name(f".{os.urandom(6).hex()}{DRAFT_SUFFIX}")
        _drafts.add(draft)
        try:
            with draft.open("xb") as stream:
                if old:
                    _inherit(draft, old)
                copy(content, stream)
                if durable:
                    os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            _discard(draft)


def abandon_drafts() -> None:
    """For a process that is about to end in the middle of its work."""
    for draft in list(_drafts):
        _discard(draft)


def check_writable(path: PathLike) -> None:
    """Fail before the work, rather than after it or after other files were written."""
    target = Path(path)
    with about(os.fspath(path)):
        if target.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not target.parent.is_dir():
            raise OSError(errno.ENOENT, "its folder does not exist")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def copy(content: bytes | BinaryIO, stream: BinaryIO) -> None:
    if isinstance(content, bytes):
        stream.write(content)
    else:
        content.seek(0)
        while piece := content.read(COPY_BYTES):
            stream.write(piece)
    stream.flush()


def identity(path: PathLike) -> int | None:
    """The same number for every path and link to one regular file; None if there is none."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev << 128 | status.st_ino if stat.S_ISREG(status.st_mode) else None


def _discard(draft: Path) -> None:
    with contextlib.suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)


def _inherit(draft: Path, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):  # only root may give a file away
            os.chown(draft, old.st_uid, old.st_gid)
    draft.chmod(stat.S_IMODE(old.st_mode))
