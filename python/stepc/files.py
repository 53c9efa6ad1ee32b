"""Writes files so that a reader sees the old contents or the new, never a part."""

import os
import uuid
from contextlib import suppress

from stepc.errors import Error


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    temporary = f"{os.fspath(path)}.{uuid.uuid4().hex}.part"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except OSError as error:
        raise Error(f"cannot write {os.fspath(path)}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.remove(temporary)
