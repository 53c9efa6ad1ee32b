"""Pairs each donated array with the result that is its next value.

JAX takes the first result of the same type, which may be the loss or another tensor's moment. That
is right for a call, but costs copies, and would be wrong for a saved step that feeds itself.
"""

from collections.abc import Iterator
from typing import Any

import jax


def _subtrees(tree: Any, start: int = 0) -> Iterator[tuple[Any, range]]:
    """Each with the positions of its leaves, and before its own subtrees."""
    yield tree, range(start, start + tree.num_leaves)
    for child in tree.children():
        yield from _subtrees(child, start)
        start += child.num_leaves


def pair_donations(traced: Any) -> dict[int, int]:
    """From positions among the arguments' leaves to those among the results', in rising order.

    The largest parts of the arguments that come back with their structure are paired first.
    """
    arguments, argument_tree = jax.tree.flatten(traced.args_info)
    results, result_tree = jax.tree.flatten(traced.out_info)

    def signature(tree: Any, leaves: list[Any], positions: range) -> tuple[Any, ...]:
        return tree, *((leaves[i].shape, leaves[i].dtype) for i in positions)

    candidates: dict[tuple[Any, ...], list[range]] = {}
    for tree, positions in _subtrees(result_tree):
        candidates.setdefault(signature(tree, results, positions), []).append(positions)
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for tree, positions in sorted(_subtrees(argument_tree), key=lambda part: -part[0].num_nodes):
        if all(arguments[i].donated and i not in pairs for i in positions):
            free = filter(
                taken.isdisjoint, candidates.get(signature(tree, arguments, positions), [])
            )
            if found := next(free, None):
                pairs.update(zip(positions, found, strict=True))
                taken.update(found)
    return dict(sorted(pairs.items()))
