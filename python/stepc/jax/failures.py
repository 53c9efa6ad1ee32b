"""Makes whatever goes wrong a `stepc.Error` that starts with the user's line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stepc.errors import Error
from stepc.source import origin

_LOCATION = re.compile(r"[^\n]*\.py:\d+")


@contextmanager
def located() -> Iterator[None]:
    try:
        yield
    except Error as error:
        if _LOCATION.match(str(error)):
            raise
        raise Error(f"{origin(error)}: {error}") from None
    except Exception as error:
        raise Error(f"{origin(error)}: {type(error).__name__}: {error}") from error
