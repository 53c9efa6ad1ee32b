"""Where a step runs, and which tensors the runtime can use there as they are."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from stepc.errors import Error
from stepc.native.runtime import Context
from stepc.torch.dtypes import is_native, native_copy

# Code for one of these also runs on later GPUs.
_ARCHITECTURES = (80, 86, 89, 90, 100, 120)
_ALREADY_ORDERED = nullcontext()


class Device:
    """The CPU, and what a GPU does in the same way."""

    place = torch.device("cpu")
    target = "cpu"
    tf32 = False
    context: Context | None = None
    is_asynchronous = False
    alignment = 1

    def fetch(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor itself if it is on this device, or else a copy that is."""
        return tensor

    def usable(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor itself if the runtime can use it, or else a copy."""
        tensor = self.fetch(tensor)
        is_usable = is_native(tensor) and tensor.data_ptr() % self.alignment == 0
        return tensor if is_usable else native_copy(tensor, self.place)

    def make_room(self) -> None:
        """Comes before the runtime allocates."""

    def address(self, tensor: torch.Tensor) -> int:
        return tensor.data_ptr()

    def ordered(self) -> AbstractContextManager[None]:
        """Puts the runtime's work in order with PyTorch's."""
        return _ALREADY_ORDERED

    def require(self, tensor: torch.Tensor, what: str, or_cpu: bool) -> None:
        if tensor.device != self.place and not (or_cpu and tensor.is_cpu):
            raise Error(f"{what} is on {tensor.device}, but the step runs on {self.place}")


class Gpu(Device):
    """Shares PyTorch's CUDA context, and works on its current stream."""

    context: Context
    is_asynchronous = True
    alignment = 16

    def __init__(self, place: torch.device) -> None:
        major, minor = torch.cuda.get_device_capability(place)
        self.place, self.target = place, target_for(10 * major + minor)
        self.tf32 = torch.backends.cuda.matmul.fp32_precision == "tf32"
        self.context = Context(str(place))

    def fetch(self, tensor: torch.Tensor) -> torch.Tensor:
        if tensor.device == self.place:
            return tensor
        # A plain copy would wait for the earlier steps. The clone lets the caller reuse its memory.
        return tensor.clone().pin_memory().to(self.place, non_blocking=True)

    def make_room(self) -> None:
        """The runtime allocates from the driver, which cannot see into PyTorch's cache."""
        torch.cuda.empty_cache()

    @contextmanager
    def ordered(self) -> Iterator[None]:
        self.context.set_stream(torch.cuda.current_stream(self.place).cuda_stream)
        yield


def target_for(capability: int) -> str:
    usable = [architecture for architecture in _ARCHITECTURES if architecture <= capability]
    if not usable:
        raise Error(f"this GPU is an sm_{capability}; stepc needs sm_{_ARCHITECTURES[0]} or later")
    return f"sm_{usable[-1]}"


def place_of(parameters: Sequence[torch.Tensor], inputs: Sequence[torch.Tensor]) -> torch.device:
    """Other stages' parameters may stay on the CPU. If none has memory yet, the batch decides."""
    places = [p.device for p in parameters if not p.is_meta] or [x.device for x in inputs]
    return next((place for place in places if place.type not in ("cpu", "meta")), Device.place)


def device_at(place: torch.device) -> Device:
    if place.type == "cuda" and not torch.version.hip:
        return Gpu(place)
    if place.type != "cpu":
        raise Error(f"the parameters are on {place}, which is neither the CPU nor an NVIDIA GPU")
    return Device()
