"""What `step.check` does, whichever the framework. docs/tools.md has the rules."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from stepc.errors import Error, warn
from stepc.native import compiler

Tensors = Mapping[str, Any]
Verdict = tuple[str, str]

# The interpreter holds several copies of a step's memory, in doubles.
_MOST_INTERPRETED_BYTES = 256 << 20
_SHAKES = 3
_NOISE_MARGIN = 8


class Check:
    """What a check found, when it found no fault. Printing it gives a table."""

    __module__ = "stepc"

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self.verdicts = list(verdicts)
        """The name of each pass, and at last of the framework, with what was found of it."""

    def __repr__(self) -> str:
        return "\n".join(f"{name:24}{verdict}" for name, verdict in self.verdicts)


def left_out(name: str, reason: str) -> Verdict:
    """A check never passes over a part of its work in silence."""
    warn(f"step.check leaves out {name}: {reason}")
    return name, f"left out: {reason}"


def check_passes(
    text: str,
    options: compiler.Options,
    peak_bytes: int,
    inputs: Iterable[tuple[str, bytes]],
    states: Iterable[tuple[str, bytes]],
    already_said: Sequence[str] = (),
) -> list[Verdict]:
    """Interprets a program after every pass. Raises at a wrong one, or at an op that overflows.

    Tensors go by the artifact's names, and a state is whole. An input that comes once goes to every
    data rank, and one that comes several times to the ranks by turns. The warnings of the
    compilation, `already_said`, are not repeated.
    """
    if peak_bytes > _MOST_INTERPRETED_BYTES:
        need, most = peak_bytes >> 20, _MOST_INTERPRETED_BYTES >> 20
        reason = f"the step needs {need} MiB, and the interpreter takes at most {most}"
        return [left_out("the passes", reason)]
    verdicts, warnings = compiler.check_text(text, options, list(inputs), list(states))
    for message in warnings:
        if message not in already_said:
            warn(message)
    return verdicts


class Precision(NamedTuple):
    epsilon: float
    tolerance: float
    """As a share of what a step changes in a tensor."""

    @staticmethod
    def of(types: Iterable[str]) -> "Precision":
        """That of the narrowest float among the types, which are named as in the IR."""
        return max((_PRECISIONS[t] for t in types if t in _PRECISIONS), default=_PRECISIONS["f32"])


_PRECISIONS = {
    "f64": Precision(2**-52, 1e-6),
    "f32": Precision(2**-23, 1e-4),
    "f16": Precision(2**-10, 1e-2),
    "bf16": Precision(2**-7, 5e-2),
}


def _finite_norm(x: Any) -> float:
    return math.sqrt(float((x[abs(x) < math.inf] ** 2).sum()))


def _distance(a: Any, b: Any) -> float:
    """Equal infinities do not differ, and a NaN makes it NaN."""
    if a.shape != b.shape:
        return math.inf
    differs = a != b
    return math.sqrt(float(((a[differs] - b[differs]) ** 2).sum()))


class Comparison(NamedTuple):
    """One step by a framework and by compiled code, judged by the rule that the passes are.

    Each of the two takes the states and inputs by name and leaves them alone. It gives the results
    and the new states, a state under the name that it came by.
    """

    framework: str
    reference: Callable[[Tensors], Tensors]
    compiled: Callable[[Tensors], Tensors]
    precision: Precision
    shake: Callable[[Tensors, float, int], Tensors]
    """With a seed, multiplies each element of the parameters and inputs by 1 + epsilon or
    1 - epsilon, unless it is a whole number."""
    widen: Callable[[Any], Any]
    """Gives a tensor in f64, as one of NumPy's or PyTorch's."""

    def require_match(self, start: Tensors) -> None:
        actual, expected = self.compiled(start), self.reference(start)
        far: dict[str, tuple[float, float]] = {}
        for name in expected:
            error = _distance(self.widen(actual[name]), self.widen(expected[name]))
            if not error <= (leeway := self._leeway(name, start, expected)):
                far[name] = error, leeway
        noise = dict.fromkeys(far, 0.0)
        for seed in range(_SHAKES):
            if not far:
                return
            shaken = self.shake(start, self.precision.epsilon, seed)
            for run, still in ((self.reference, expected), (self.compiled, actual)):
                moved = run(shaken)
                for name in far:
                    effect = self._change(name, shaken, moved) - self._change(name, start, still)
                    noise[name] = max(noise[name], _NOISE_MARGIN * _finite_norm(effect))
            far = {n: far[n] for n in far if not far[n][0] <= far[n][1] + noise[n]}
        for name, (error, leeway) in far.items():
            others = f" ({len(far) - 1} more differ too)" if len(far) > 1 else ""
            raise Error(
                f"the step differs from {self.framework} in {name}, which is off by {error:.1e} in "
                f"norm, and may be by {leeway + noise[name]:.1e}{others}"
            )

    def _change(self, name: str, start: Tensors, outcome: Tensors) -> Any:
        value = self.widen(outcome[name])
        return value - self.widen(start[name]) if name in start else value

    def _leeway(self, name: str, start: Tensors, expected: Tensors) -> float:
        epsilon, tolerance = self.precision
        change = _finite_norm(self._change(name, start, expected))
        return tolerance * change + 2 * epsilon * _finite_norm(self.widen(expected[name]))
