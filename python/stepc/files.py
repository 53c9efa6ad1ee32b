"""Writes files so that a reader sees the old contents or the new, never a part."""

import errno
import os
import select
import stat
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
        name = os.fspath(path)
        end = _follow_links(Path(name))
        if os.path.basename(name) and _is_replaceable(end):
            _replace(end, data)
        else:
            _append(name, end, data)
    except OSError as error:
        raise Error(f"cannot write {os.fspath(path)}: {error.strerror}") from None
    except ValueError as error:
        raise Error(f"cannot write {os.fspath(path)!r}: {error}") from None


def _is_in_proc(path: Path) -> bool:
    """Links under /proc, where /dev/stdout leads, stand for open files rather than for names."""
    return Path(os.path.realpath(path.parent)).is_relative_to("/proc")


def _follow_links(path: Path) -> Path:
    for _ in range(_MAX_LINKS):
        if _is_in_proc(path) or not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return path


def _is_replaceable(end: Path) -> bool:
    return not _is_in_proc(end) and not end.is_symlink() and (end.is_file() or not end.exists())


def _append(name: str, end: Path, data: bytes) -> None:
    try:
        descriptor = os.open(name, os.O_WRONLY | os.O_APPEND)
    except OSError:
        # A socket, or another user's pipe, cannot be opened again by name.
        if os.path.realpath(end.parent) != os.path.realpath("/proc/self/fd") or not end.exists():
            raise
        descriptor = os.dup(int(end.name))
    try:
        room, rest = select.poll(), memoryview(data)
        room.register(descriptor, select.POLLOUT)
        while rest:
            room.poll()  # An inherited descriptor may be set not to block.
            with suppress(BlockingIOError):
                rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)


def _replace(target: Path, data: bytes) -> None:
    # Renaming would not mind that the file is read-only.
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = target.with_name(f".stepc-{uuid.uuid4().hex}.part")
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    try:
        with open(os.open(temporary, flags, 0o666 if mode is None else mode), "wb") as file:
            if mode is not None:
                with suppress(OSError):
                    os.fchmod(file.fileno(), mode)  # The umask may have taken some away.
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.remove(temporary)
