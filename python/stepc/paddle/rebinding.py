"""`self.buffer = value` gives a name a new tensor, and leaves the old tensor as it was.

Static mode writes in place instead, so whoever holds the old one would see the new values.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import paddle
from paddle.pir import Value

from stepc.errors import Error


@contextmanager
def deferred_buffer_writes() -> Iterator[None]:
    """Inside it only the name changes. The buffers' memory is written at its end."""
    originals: dict[tuple[paddle.nn.Layer, str], Value] = {}
    tensors: dict[tuple[paddle.nn.Layer, str], Any] = {}
    set_statically = paddle.nn.Layer.__setattr__

    def rebind(layer: paddle.nn.Layer, name: str, value: object) -> None:
        if not isinstance(value, Value) or vars(layer).get("_buffers", {}).get(name) is None:
            set_statically(layer, name, value)
            return
        old = originals.setdefault((layer, name), getattr(layer, name))
        tensors.setdefault((layer, name), layer._buffers[name])
        if (value.dtype, len(value.shape)) != (old.dtype, len(old.shape)):
            raise Error(f"the buffer '{name}' must keep its shape and its type")
        layer._buffers[name] = value

    try:
        with mock.patch.object(paddle.nn.Layer, "__setattr__", rebind):
            yield
        # All are copied first, since one may have been given another's old tensor.
        copies = [paddle.assign(layer._buffers[name]) for layer, name in originals]
        for copy, original in zip(copies, originals.values(), strict=True):
            paddle.assign(copy, original)
    finally:
        for (layer, name), tensor in tensors.items():
            layer._buffers[name] = tensor
