"""Checks on the numbers that users pass."""

from stepc.errors import Error


def require_positive(name: str, value: object, kind: type | tuple[type, ...]) -> None:
    if isinstance(value, bool) or not isinstance(value, kind) or not value > 0:  # type: ignore[operator]
        noun = "integer" if kind is int else "number"
        raise Error(f"{name} must be a positive {noun}, not {value!r}")
