"""The GPT of models.py and AdamW, as one JAX function: `jax_worker.py FILE jit|stepc`.

The file holds the PyTorch model's weights under their names, its batches and its number of heads.
"""

import functools
import sys
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy
from jax import Array

from worker import serve

Weights = dict[str, Array]
State = tuple[Weights, Weights, Weights, Array]

# PyTorch's defaults.
RATE, BETA1, BETA2, EPSILON, DECAY = 1e-3, 0.9, 0.999, 1e-8, 1e-2
NORM_EPSILON = 1e-5


def _linear(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _norm(weights: Weights, name: str, x: Array) -> Array:
    normal = jax.nn.standardize(x, epsilon=NORM_EPSILON)
    return normal * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _attend(qkv: Array, heads: int) -> Array:
    """On a CPU this is faster than `jax.nn.dot_product_attention`."""
    batch, seq, _ = qkv.shape
    q, k, v = (part.reshape(batch, seq, heads, -1).swapaxes(1, 2) for part in jnp.split(qkv, 3, -1))
    scores = q @ k.swapaxes(2, 3) * q.shape[-1] ** -0.5
    chances = jax.nn.softmax(jnp.where(jnp.tri(seq, dtype=bool), scores, -jnp.inf))
    return (chances @ v).swapaxes(1, 2)


def loss_of(weights: Weights, tokens: Array, labels: Array, heads: int) -> Array:
    x = weights["tokens.weight"][tokens] + weights["positions.weight"]
    x = x.reshape(tokens.size, -1)
    for layer in range(sum(name.endswith("qkv.weight") for name in weights)):
        block = f"blocks.{layer}"
        qkv = _linear(weights, f"{block}.qkv", _norm(weights, f"{block}.norm1", x))
        mixed = _attend(qkv.reshape(*tokens.shape, -1), heads)
        x += _linear(weights, f"{block}.out", mixed.reshape(x.shape))
        hidden = _linear(weights, f"{block}.ffn.0", _norm(weights, f"{block}.norm2", x))
        x += _linear(weights, f"{block}.ffn.2", jax.nn.gelu(hidden, approximate=True))
    logits = _norm(weights, "norm", x) @ weights["tokens.weight"].T
    chosen = jnp.take_along_axis(logits, labels.reshape(-1, 1), axis=-1)[:, 0]
    return (jax.nn.logsumexp(logits, axis=-1) - chosen).mean()


def update(
    state: State, tokens: Array, labels: Array, heads: int, axis_name: str | None = None
) -> tuple[State, Array]:
    weights, means, squares, count = state
    loss, gradients = jax.value_and_grad(loss_of)(weights, tokens, labels, heads)
    if axis_name:
        loss, gradients = jax.lax.pmean((loss, gradients), axis_name)
    count += 1
    rate, correction = RATE / (1 - BETA1**count), jax.lax.rsqrt(1 - BETA2**count)
    means = jax.tree.map(lambda m, g: BETA1 * m + (1 - BETA1) * g, means, gradients)
    squares = jax.tree.map(lambda v, g: BETA2 * v + (1 - BETA2) * g * g, squares, gradients)
    weights = jax.tree.map(
        lambda w, m, v: w * (1 - RATE * DECAY) - rate * m / (jnp.sqrt(v) * correction + EPSILON),
        weights,
        means,
        squares,
    )
    return (weights, means, squares, count), loss


def first_state(weights: Weights) -> State:
    means, squares = (
        {name: jnp.array(numpy.zeros(value.shape, "f")) for name, value in weights.items()}
        for _ in range(2)
    )
    return weights, means, squares, jnp.float32(0)


def main(path: str, compiler: str) -> None:
    saved = dict(numpy.load(path))
    heads, batches = int(saved.pop("heads")), saved.pop("batches").astype(numpy.int32)
    # JAX's libraries keep a linear layer's weight as inputs by outputs.
    weights = {
        name: jnp.array(value.T if name.startswith("blocks.") else value)
        for name, value in saved.items()
    }

    def batch(index: int) -> list[Array]:
        return [jax.device_put(part) for part in batches[index]]

    def prepare() -> Callable[[Array, Array], Array]:
        state = first_state(weights)
        compiled = jax.jit(functools.partial(update, heads=heads), donate_argnums=0)
        if compiler == "stepc":
            import stepc  # A peer's process does without it.

            compiled = stepc.jax.compile(compiled, (state, *batch(0)))

        def step(tokens: Array, labels: Array) -> Array:
            nonlocal state
            state, loss = compiled(state, tokens, labels)
            # One program's results all become ready together.
            return loss.block_until_ready()

        return step

    serve(prepare, batch)


if __name__ == "__main__":
    main(*sys.argv[1:])
