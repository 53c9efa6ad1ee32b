"""Gives every rank the first one's state."""

from collections.abc import Mapping

from stepc.host_program import HostProgram
from stepc.ir import Builder, Element, Type, ops
from stepc.native import mpi
from stepc.paddle import tensors
from stepc.paddle.tensors import Tensor
from stepc.source import Location


def copy_from_first_rank(states: Mapping[str, Tensor]) -> None:
    """Collective. It is a sum, to which the other ranks add zeros."""
    builder = Builder(Location("<broadcast>", 0))
    index = Type((), Element.I64)
    is_first = builder.op('axis_index "data"', [], index, str(index)).compare("eq", 0)
    for name, tensor in states.items():
        type = tensors.type_of(name, tensor)
        own = builder.read(builder.state("buffer", name, type), type)
        share = ops.select(
            is_first, ops.cast(own, own.element if own.element.is_float else Element.I64), 0
        )
        total = builder.op(
            f'allreduce sum {share} over "data"', [share], share.type, str(share.type)
        )
        builder.commit(name, ops.cast(total, type.element))
    builder.finish([])
    program = HostProgram(builder.text({}), [("ranks", str(mpi.rank_count()))])
    with tensors.contiguous([states[slot.name] for slot in program.states]) as memory:
        program.run(tensors.addresses(memory), [], [])
