"""Markdown tables, and the places in docs/performance.md that hold them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from timing import Timing

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def ms(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def with_noise(timing: Timing) -> str:
    median = ms(timing.ms)
    return f"{median} ± {timing.noise_ms:.{len(median.partition('.')[2])}f}"


def mib(size: float) -> str:
    return f"{size / 2**20:.0f}"


def against(target: str, is_met: bool) -> str:
    return f"{target}, {'met' if is_met else '**missed**'}"


def publish(name: str, text: str) -> None:
    pattern = re.compile(f"(<!-- bench {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page, places = pattern.subn(lambda found: f"{found[1]}{text}\n{found[2]}", PAGE.read_text())
    if not places:
        raise RuntimeError(f"{PAGE} has no place for {name}")
    PAGE.write_text(page)
