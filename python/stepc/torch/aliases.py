"""Turns PyTorch's views and in-place ops into pure dataflow."""

from collections.abc import Callable
from dataclasses import dataclass

from stepc.ir import Value, ops
from stepc.torch.lowerings import Unsupported


@dataclass(eq=False)
class Storage:
    """The current contents of one tensor's memory."""

    value: Value
    input_name: str | None = None


class Alias:
    """A tensor: a storage, seen through a chain of views."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._view: Callable[[Value], Value] = lambda value: value
        self._keeps_order = True
        self._is_detached = False
        self._seen = self._value = storage.value

    def viewed(
        self, view: Callable[[Value], Value], value: Value, keeps_order: bool, detaches: bool
    ) -> "Alias":
        """`value` is `view(self.read())`."""
        alias = Alias(self.storage)
        alias._view = lambda whole: view(self._view(whole))
        alias._keeps_order = self._keeps_order and keeps_order
        alias._is_detached = self._is_detached or detaches
        alias._value = value
        return alias

    def read(self) -> Value:
        if self._seen is not self.storage.value:
            self._seen = self.storage.value
            self._value = self._view(self._seen)
        return self._value

    def pass_through(self, identity: Callable[[Value], Value]) -> None:
        """Applies a mark to the tensor as it is now. It is not repeated after a write."""
        self._value = identity(self.read())

    def write(self, value: Value, grad_enabled: bool) -> None:
        storage, whole = self.storage, self.storage.value
        if storage.input_name is not None:
            raise Unsupported(f"on the input '{storage.input_name}', which must be cloned first,")
        if whole.has_gradient and (self._is_detached or not grad_enabled):
            raise Unsupported("that hides from autograd a write to a tensor with a gradient")
        if value.has_gradient and self._is_detached:
            raise Unsupported("that gives a gradient to a detached tensor, without a clone,")
        if value is self.read():  # `x[i] += y` ends by copying the view onto itself.
            return
        if self._keeps_order:
            updated = value
        else:
            positions = self._view(ops.iota(whole.builder, whole.shape))
            old, places, new = (ops.reshape(x, [x.size]) for x in (whole, positions, value))
            updated = ops.scatter("set", old, places, new, 0)
        self._seen = storage.value = ops.reshape(updated, whole.shape)
        self._value = value
