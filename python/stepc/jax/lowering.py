"""From a traced function to the StableHLO that the compiler reads."""

import warnings
from collections.abc import Mapping
from typing import Any

from jax.extend.mlir import ir

_ALIAS = "tf.aliasing_output"


def write_stablehlo(traced: Any, pairs: Mapping[int, int]) -> str:
    """In generic form, with source lines, and with `pairs` for JAX's own choice of aliases."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some donated buffers were not usable")
        lowered = traced.lower(lowering_platforms=("cpu",)).compiler_ir("stablehlo")
    # JAX keeps the original in a cache.
    module = lowered.operation.clone(ip=False)
    with lowered.context:
        main = ir.SymbolTable(module)["main"]
        described = []
        for position, attributes in enumerate(main.arg_attrs if main.arguments else []):
            kept = {
                each.name: each.attr
                for each in attributes
                if each.name not in (_ALIAS, "jax.buffer_donor")
            }
            if position in pairs:
                kept[_ALIAS] = ir.IntegerAttr.get(ir.IntegerType.get_signless(32), pairs[position])
            described.append(ir.DictAttr.get(kept))
        main.arg_attrs = described
    return str(module.get_asm(print_generic_op_form=True, enable_debug_info=True))
