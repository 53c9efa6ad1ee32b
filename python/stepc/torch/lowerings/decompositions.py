"""Ops that are captured as PyTorch's own decompositions of them.

Those are written for values alone. An op is listed only if its gradient is right too, which it is
not for `nansum` or `index_fill`.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch._decomp import get_decompositions

_NAMES = """
    addmv addr vdot linalg_cross dist trace diag_embed block_diag rot90 deg2rad rad2deg frac sgn
    take select_scatter count_nonzero isin bucketize isposinf isneginf aminmax _unsafe_index
    pixel_shuffle pixel_unshuffle channel_shuffle im2col
    upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact2d
    upsample_linear1d upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d
"""


@functools.cache
def decompositions() -> Mapping[Any, Callable[..., Any]]:
    return get_decompositions([getattr(torch.ops.aten, name) for name in _NAMES.split()])
