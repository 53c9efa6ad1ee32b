"""Into how many micro-batches a batch is cut whose length is not the example's."""

from stepc.torch.executable import Compiled
from stepc.torch.states import Attribute


def cut_matters(compiled: Compiled) -> bool:
    """Whether other micro-batches would give another loss, or leave other values in buffers."""
    program = compiled.program
    buffers = (s for s in program.states if isinstance(s, Attribute) and s.kind == "buffer")
    return (
        compiled.options.combine == "average"
        or any(buffer.is_written for buffer in buffers)
        or "train.batch_norm " in program.text
    )


def count_parts(rows: int, common: int, asked: int, usual: int, matters: bool) -> int:
    """The count divides `common`, as every input's length does. `usual` is the example's part.

    Parts are no larger than usual, which bounds the memory. But where the cut `matters`, a few
    rows make poor statistics and one makes none, so there a larger part is the lesser evil.
    """
    is_degenerate = matters and rows == asked and usual > 1
    if common % asked == 0 and not is_degenerate:
        return asked
    counts = [count for count in range(1, common + 1) if common % count == 0]
    fewest = next((count for count in counts if rows <= count * usual), common)
    if matters and 2 * rows <= fewest * usual:
        return max((count for count in counts if count < fewest), default=1)
    return fewest
