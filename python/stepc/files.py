"""Writes files so that a reader sees the old contents or the new, never a part."""

import errno
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from stepc.errors import Error

_MAX_LINKS = 40


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replaces the file, or the file that a symbolic link names; after an error it is as it was.

    What cannot be replaced, such as a pipe or /dev/stdout, is written to directly.
    """
    try:
        if target := _replaceable_name(os.fspath(path)):
            _replace(target, data)
        else:
            with open(path, "ab") as stream:
                stream.write(data)
    except OSError as error:
        raise Error(f"cannot write {os.fspath(path)}: {error.strerror}") from None
    except ValueError as error:
        raise Error(f"cannot write {os.fspath(path)!r}: {error}") from None


def _replaceable_name(name: str) -> Path | None:
    if not os.path.basename(name):
        return None
    path = Path(name)
    for _ in range(_MAX_LINKS):
        # Links under /proc, where /dev/stdout leads, stand for open files rather than for names.
        if Path(os.path.realpath(path.parent)).is_relative_to("/proc"):
            break
        if not path.is_symlink():
            return path if path.is_file() or not path.exists() else None
        path = path.parent / path.readlink()
    return None


def _replace(target: Path, data: bytes) -> None:
    # Renaming would not mind that the file is read-only.
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = target.with_name(f".stepc-{uuid.uuid4().hex}.part")
    try:
        with open(temporary, "xb") as file:
            with suppress(OSError):
                shutil.copymode(target, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.remove(temporary)
