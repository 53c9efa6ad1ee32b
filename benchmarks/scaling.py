"""How compile time and memory grow with the layers, for every pass, up to 100,000 ops."""

import dataclasses
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import contenders
import models
import stepc
from tables import against, ms, table

WORKLOAD = "gpt-tiny"
LAYERS = 12
GROWTH = 10
GROWTH_TARGET = 12
RUNS = 3
HUGE_LAYERS = 600
HUGE_TARGET_SECONDS = 60
TOTAL = "In all"
VARIANTS = {
    "No options": "",
    "Every option": "--ranks 8 --stages 4 --accumulate 4 --shard-optimizer --amp f16 --fp8 delayed",
}


class Cost(NamedTuple):
    ms: float
    mib: float


class Source(NamedTuple):
    ir: str
    ops: int
    seconds: float
    """That `stepc.compile` took, tracing included."""


def trace(layers: int) -> Source:
    model = models.GPT(dataclasses.replace(models.SHAPES[WORKLOAD], layers=layers))
    optimizer, example = contenders.adamw(model), models.batches(WORKLOAD)(0)
    start = time.perf_counter()
    step = stepc.compile(model, optimizer, example)
    seconds = time.perf_counter() - start
    return Source(step.ir(), step.report()["passes"][0]["ops"], seconds)


def costs(ir: str, options: str) -> dict[str, Cost]:
    """Of each phase of a cold `stepc compile`. A pass that runs twice has the sum of its times."""
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.run(
            ["stepc", "compile", "-", "-o", Path(folder, "step.stepc"), *options.split()],
            env=os.environ | {"STEPC_COMPILE_COSTS": "1", "STEPC_CACHE_DIR": folder},
            input=ir,
            capture_output=True,
            text=True,
        )
    if process.returncode != 0:
        raise RuntimeError(f"stepc compile {options} failed:\n{process.stderr[-2000:]}")
    phases: dict[str, Cost] = {}
    for name, spent, peak in re.findall(r"(\S+) took (\S+) ms, .* (\S+) MiB", process.stderr):
        earlier = phases.pop(f"`{name}`", Cost(0, 0))
        phases[f"`{name}`"] = Cost(earlier.ms + float(spent), float(peak))
    times, peaks = zip(*phases.values(), strict=True)
    return phases | {TOTAL: Cost(sum(times), max(peaks))}


def _least(runs: Iterable[dict[str, Cost]]) -> dict[str, Cost]:
    """Noise only ever adds."""
    first, *others = runs
    return {name: min([first[name], *(run[name] for run in others)]) for name in first}


def _growth(small: Cost, large: Cost) -> list[str]:
    ratios = large.ms / small.ms, large.mib / small.mib
    return [ms(large.ms), *(f"{x:.1f}x" if x <= GROWTH_TARGET else f"**{x:.1f}x**" for x in ratios)]


def growth_table(small: str, large: str) -> str:
    columns = []
    for options in VARIANTS.values():
        runs = [(costs(small, options), costs(large, options)) for _ in range(RUNS)]
        before, after = map(_least, zip(*runs, strict=True))
        columns.append({name: _growth(before[name], after[name]) for name in before})
    rows = [
        [name, *(cell for column in columns for cell in column.get(name, [""] * 3))]
        for name in max(columns, key=len)
    ]
    header = [cell for name in VARIANTS for cell in (f"{name}, ms", "Time", "Memory")]
    return table([f"{GROWTH * LAYERS} layers against {LAYERS}", *header], rows)


def _huge_table(source: Source) -> str:
    def timed(seconds: float) -> list[str]:
        verdict = against(str(HUGE_TARGET_SECONDS), seconds <= HUGE_TARGET_SECONDS)
        return [f"{seconds:.1f}", verdict]

    rows = [["`stepc.compile`, with tracing", *timed(source.seconds), "", ""]]
    for name, options in VARIANTS.items():
        phases = costs(source.ir, options)
        total = phases.pop(TOTAL)
        slowest = max(phases, key=phases.__getitem__)
        share = f"{slowest}, {phases[slowest].ms / total.ms:.0%}"
        rows.append([name, *timed(total.ms / 1000), f"{total.mib:.0f}", share])
    title = f"{HUGE_LAYERS} layers, {source.ops:,} ops"
    return table([title, "Seconds", "Target", "MiB", "Slowest phase"], rows)


def measure() -> str:
    growth = growth_table(trace(LAYERS).ir, trace(GROWTH * LAYERS).ir)
    return f"{growth}\n\n{_huge_table(trace(HUGE_LAYERS))}"
