"""Runs the user's code on fake tensors, and records the ATen ops that it calls."""

import functools
import logging
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType
from typing import Any, NamedTuple, NoReturn, cast
from unittest import mock

import torch
from torch import fx
from torch._ops import OpOverload
from torch._subclasses.fake_tensor import (
    DataDependentOutputException,
    DynamicOutputShapeException,
    FakeTensor,
    FakeTensorMode,
)
from torch.autograd.function import FunctionCtx
from torch.fx.experimental.proxy_tensor import decompose, get_proxy_mode, get_proxy_slot, make_fx
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _disable_current_modes

from stepc.errors import Error
from stepc.signals import Held
from stepc.source import Location, is_framework, is_users, origin, user_location
from stepc.torch.dtypes import objection_to
from stepc.torch.f32_requests import wants_f32
from stepc.torch.lowerings import lowering_name
from stepc.torch.lowerings.decompositions import decompositions
from stepc.torch.on_cpu import on_cpu
from stepc.torch.substitutes import SUBSTITUTES


class Context(NamedTuple):
    """What was true when an op was called."""

    location: Location
    called: str
    """The op that the user's code called, which may be defined by this one."""
    grad_enabled: bool
    autocast: bool | None
    """Whether autocast is on. False only where a region has turned it off."""
    keep_f32: bool | None = None
    """For the alias that stands for a cast: whether it asks for f32, or casts back."""
    starts_stage: bool = False
    """True for the alias that stands for the start of a stage."""


def marked_alias(tensor: torch.Tensor, **marks: bool) -> torch.Tensor:
    """The tensor under a new node, whose context has the marks."""
    # Like the tensor itself, the alias must have its gradient even under `no_grad`.
    with torch.enable_grad():
        alias: torch.Tensor = torch.ops.aten.alias.default(tensor)
    mode: Any = get_proxy_mode()
    node = get_proxy_slot(alias, mode.tracer).proxy.node
    node.meta["context"] = node.meta["context"]._replace(**marks)
    return alias


class Twins:
    """A fake tensor for each real one, so that tracing can neither read nor change its values."""

    def __init__(self) -> None:
        self.mode = FakeTensorMode(allow_non_fake_inputs=True)
        self._fakes: dict[int, torch.Tensor] = {}
        self._reals: dict[int, torch.Tensor] = {}

    def new(self, shape: Sequence[int], strides: Sequence[int] | None, dtype: torch.dtype) -> Any:
        with _disable_current_modes(), torch.inference_mode(False):
            meta = torch.empty(shape, dtype=dtype, device="meta")
            if strides is not None:
                meta = torch.empty_strided(shape, strides, dtype=dtype, device="meta")
            return FakeTensor(self.mode, meta, torch.device("cpu"))

    def fake_of(self, real: torch.Tensor) -> torch.Tensor:
        if id(real) not in self._fakes:
            if objection := _objection_to_state(real):
                _refuse(f"a tensor that {objection}")
            fake = self.new(real.shape, real.stride(), real.dtype)
            fake.requires_grad = real.requires_grad
            fake._is_param = isinstance(real, torch.nn.Parameter)
            self._fakes[id(real)], self._reals[id(fake)] = fake, real
        return self._fakes[id(real)]

    def has_fake(self, real: torch.Tensor) -> bool:
        return id(real) in self._fakes

    def real_of(self, fake: torch.Tensor) -> torch.Tensor | None:
        return self._reals.get(id(fake))

    def swap(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return value if isinstance(value, FakeTensor) else self.fake_of(value)
        if type(value) in (tuple, list):
            return type(value)(map(self.swap, value))
        return value


def _objection_to_state(tensor: torch.Tensor) -> str | None:
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        return f"belongs to the subclass {type(tensor).__name__}"
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        return "is inside vmap or another function transform"
    if not tensor.is_leaf:
        return "was computed from parameters outside the step"
    return objection_to(tensor, or_meta=True)


_TENSOR: Any = torch.Tensor
_REFUSED: dict[object, str] = {
    _TENSOR.register_hook: "a tensor's backward hook",
    _TENSOR.register_post_accumulate_grad_hook: "a tensor's backward hook",
    _TENSOR.backward: "calling backward inside the step",
    torch.autograd.backward: "calling backward inside the step",
    torch.autograd.grad: "taking gradients inside the step",
    _TENSOR.data.__set__: "assigning to a tensor's data",
    torch._grouped_mm: "grouped_mm, which experts_implementation='batched_mm' avoids,",
}
_REPLACED = SUBSTITUTES | {_TENSOR.data.__get__: _TENSOR.detach}
_GET_GRAD_FN = _TENSOR.grad_fn.__get__
_SET_REQUIRES_GRAD = (_TENSOR.requires_grad_, _TENSOR.requires_grad.__set__)


def _refuse(what: str) -> NoReturn:
    raise Error(f"{user_location()}: {what} is not supported")


def _has_saving_hook() -> bool:
    """PyTorch's own, which recompute or offload, leave the gradient as it is."""
    hooks = torch._C._autograd._top_saved_tensors_default_hooks(True)
    return hooks is not None and not is_framework(getattr(hooks[0], "__globals__", {}))


@contextmanager
def _refusing_dirty_views() -> Iterator[None]:
    """An `autograd.Function` that writes to a view does not show in the backward graph."""
    mark_dirty = FunctionCtx.mark_dirty

    def checked(context: FunctionCtx, *tensors: torch.Tensor) -> None:
        if any(isinstance(t, FakeTensor) and t.requires_grad and t._is_view() for t in tensors):
            _refuse("an autograd.Function that works in place")
        mark_dirty(context, *tensors)

    with mock.patch.object(FunctionCtx, "mark_dirty", checked):
        yield


class _Interceptor(TorchFunctionMode):
    """Puts in the twins, and sees what would leave no trace among the ATen ops."""

    def __init__(self, twins: Twins, marks_casts: bool, signals: Held) -> None:
        super().__init__()
        self._twins = twins
        self._marks_casts = marks_casts
        self._signals = signals

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if get_proxy_mode() is None:  # The tracer itself is calling.
            return func(*args, **kwargs or {})
        self._signals.deliver()
        args = self._twins.swap(list(args))
        kwargs = {name: self._twins.swap(value) for name, value in (kwargs or {}).items()}
        if func == _GET_GRAD_FN and is_users(sys._getframe(1)):
            _refuse("using a tensor's grad_fn")
        if func in _SET_REQUIRES_GRAD and self._twins.real_of(args[0]) is not None:
            wanted = args[1] if len(args) > 1 else kwargs.get("requires_grad", True)
            if wanted != args[0].requires_grad:
                _refuse("changing a parameter's requires_grad inside the step")
        if func in _REFUSED:
            _refuse(_REFUSED[func])
        if _has_saving_hook():
            _refuse("a hook on the tensors that are saved for backward")
        func, args, kwargs = on_cpu(func, args, kwargs)
        if self._marks_casts:
            keep_f32 = wants_f32(func, args, kwargs, sys._getframe(1))
            if keep_f32 is not None and self._needs_mark(args[0], keep_f32):
                args = [marked_alias(args[0], keep_f32=keep_f32), *args[1:]]
        return _REPLACED.get(func, func)(*args, **kwargs)

    def _needs_mark(self, tensor: torch.Tensor, keep_f32: bool) -> bool:
        """With a mark, `self.table = self.table.to(x.dtype)` would write a state at each step."""
        return self._twins.real_of(tensor) is None or (keep_f32 and tensor.requires_grad)


_DROPOUTS = (torch.ops.aten.dropout.default, torch.ops.aten.feature_dropout.default)


@functools.cache
def _is_expanded(op: OpOverload) -> bool:
    return op in _DROPOUTS or (
        lowering_name(op) is None and (op in decompositions() or op._can_decompose())
    )


class _Recorder:
    """Notes each op's context, and is the tracer's table of decompositions.

    An op such as `contiguous` may return its very argument, which is not the same as a view of it
    under `no_grad`. Expanding those leaves no node behind.
    """

    def __init__(self) -> None:
        self._called: OpOverload | None = None
        self._autocast_regions: list[bool] = []
        self.function_calls: dict[CodeType, Location] = {}

    def attach(self) -> None:
        mode: Any = get_proxy_mode()
        mode.tracer.create_node = functools.partial(self._create_node, mode.tracer.create_node)

    def __contains__(self, op: OpOverload) -> bool:
        return _is_expanded(op)

    def __getitem__(self, op: OpOverload) -> Callable[..., Any]:
        return functools.partial(self._expand, op)

    def _expand(self, op: OpOverload, *args: Any, **kwargs: Any) -> Any:
        if op in _DROPOUTS:
            x, probability, train = args
            return NotImplemented if train and probability else x
        outer, self._called = self._called, self._called or op
        try:
            return decompositions().get(op, op.decompose)(*args, **kwargs)
        finally:
            self._called = outer

    def _create_node(self, create: Callable[..., fx.Node], *args: Any, **kwargs: Any) -> fx.Node:
        node = create(*args, **kwargs)
        if node.target is torch.amp.autocast_mode._enter_autocast:
            _device, _dtype, enabled, _cache = node.args
            self._autocast_regions.append(bool(enabled))
        elif node.target is torch.amp.autocast_mode._exit_autocast:
            self._autocast_regions.pop()
        node.meta["context"] = Context(
            user_location(),
            str(getattr(self._called or node.target, "overloadpacket", node.target)),
            torch.is_grad_enabled(),
            self._autocast(),
        )
        if not torch._C._is_fwd_grad_enabled():
            self._note_function_call()
        return node

    def _autocast(self) -> bool | None:
        if torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda"):
            return True
        # A region that names another device counts too, since the step may be compiled for it.
        return False if self._autocast_regions[-1:] == [False] else None

    def _note_function_call(self) -> None:
        """One of the stack's frames is a `forward`. `apply` has none in newer PyTorch."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if frame.f_code not in self.function_calls:
                self.function_calls[frame.f_code] = user_location(frame.f_back)


@dataclass
class Trace:
    module: fx.GraphModule
    """Has no placeholders: inputs and twins are its attributes."""
    outputs: list[torch.Tensor]
    function_calls: dict[CodeType, Location]
    """Where each `autograd.Function` was applied, by the code of its `forward`."""

    def tensor(self, attribute: fx.Node) -> torch.Tensor:
        tensor: torch.Tensor = getattr(self.module, str(attribute.target))
        return tensor

    def _content(self, node: fx.Node) -> object:
        if node.op != "get_attr":
            return node.format_node()
        tensor = self.tensor(node)
        is_constant = isinstance(tensor, torch.Tensor) and not isinstance(tensor, FakeTensor)
        return repr(tensor.tolist()) if is_constant else id(tensor)

    def first_difference(self, other: "Trace") -> Location | None:
        """Where two traces with the same twins part."""
        for mine, theirs in zip(self.module.graph.nodes, other.module.graph.nodes, strict=False):
            if self._content(mine) != other._content(theirs):
                context: Context = mine.meta["context"]
                return context.location
        return None


def _is_validation(error: Exception) -> bool:
    """Whether one of `torch.distributions` was checking its arguments or a sample."""
    return any(
        frame.f_globals.get("__name__", "").startswith("torch.distributions.")
        and frame.f_code.co_name in ("__init__", "_validate_sample")
        for frame, _ in traceback.walk_tb(error.__traceback__)
    )


@contextmanager
def _explained_errors() -> Iterator[None]:
    # Fake tensors log a failing op's traceback before they raise it.
    log = logging.getLogger("torch._subclasses.fake_tensor")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    except Error:
        raise
    except DataDependentOutputException as error:
        reason = "Python reads a tensor's value here, as .item() or an `if` does"
        advice = "; give the distribution validate_args=False" if _is_validation(error) else ""
        raise Error(
            f"{origin(error)}: {reason}, which a compiled step cannot do{advice}"
        ) from error
    except DynamicOutputShapeException as error:
        reason = f"the shape of {error.func}'s result depends on the data"
        raise Error(f"{origin(error)}: {reason}; keep the shape, and use a mask") from error
    except Exception as error:
        raise Error(f"{origin(error)}: {type(error).__name__} while tracing: {error}") from error
    finally:
        log.disabled = was_disabled


def trace(
    function: Callable[[], list[torch.Tensor]], twins: Twins, marks_casts: bool, signals: Held
) -> Trace:
    """Delivers `signals` between ops, where no mode of PyTorch's is half switched."""
    recorder = _Recorder()
    outputs: list[torch.Tensor] = []

    def traced() -> list[torch.Tensor]:
        recorder.attach()
        with decompose(cast(Any, recorder)), _Interceptor(twins, marks_casts, signals):
            results = function()
        with torch._C.DisableTorchFunction():
            outputs.extend(twins.swap(results))
        return outputs

    tracer = make_fx(
        traced, pre_dispatch=True, _allow_fake_constant=True, _disable_torch_fn_metadata_mode=True
    )
    with (
        _explained_errors(),
        _refusing_dirty_views(),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.compiler.set_stance("force_eager"),
        torch._dynamo.config.patch(error_on_nested_fx_trace=False),
        # Or an LSTM would be one op of oneDNN's, instead of products and activations.
        torch.backends.mkldnn.flags(False, None, None, None),
        twins.mode,
    ):
        return Trace(tracer(), outputs, recorder.function_calls)
