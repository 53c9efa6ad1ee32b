"""Measures the figures of docs/performance.md, which also gives the methods."""

import argparse
import functools
import os
import re
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import amax
import jax_steps
import memory
import models
import pipeline
import precision
import resnet
import scaling
import slow_link
import start_up
import steps
import two_ranks
from contest import Contest
from network import UnavailableError
from tables import PAGE, publish

# These take a contest for each workload.
CONTESTED = {
    "steps": steps,
    "start-up": start_up,
    "memory": memory,
    "steps-avx2": steps,
    "jax": jax_steps,
}
FIXED = {
    "scaling": scaling,
    "pipeline": pipeline,
    "precision": precision,
    "amax": amax,
    "resnet": resnet,
    "two-ranks": two_ranks,
    "slow-link": slow_link,
}
PARTS = CONTESTED | FIXED


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"parts, of {', '.join(PARTS)}; and workloads for the first {len(CONTESTED)} parts,"
        f" of {', '.join(models.WORKLOADS)}. The default for each is all",
    )
    parser.add_argument("--write", action="store_true", help=f"put the tables in docs/{PAGE.name}")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="keep torch.compile's cache here, so that a later run is short but has no cold figure",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*PARTS, *models.WORKLOADS}:
        parser.error(f"there is no part or workload {', '.join(sorted(unknown))}")
    workloads = [name for name in models.WORKLOADS if name in arguments.names]
    if workloads and arguments.write:
        parser.error("--write replaces whole tables, so it needs every workload")
    arguments.workloads = workloads or models.WORKLOADS
    named_parts = [name for name in arguments.names if name in PARTS]
    arguments.parts = named_parts or list(CONTESTED if workloads else PARTS)
    return arguments


def _describe_machine() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    names = {"avx512f": "AVX-512", "avx2": "AVX2", "sse2": "SSE2"}
    widest = next(name for flag, name in names.items() if flag in fields["flags"].split())
    model = f"family {fields['cpu family']}, model {fields['model']}"
    cores = len(os.sched_getaffinity(0))
    return f"Measured on {cores} cores of {fields['model name']} ({model}), which has {widest}."


def _run(name: str, measure: Callable[[], str], write: bool) -> bool:
    """Whether the part did not fail. The other parts are worth their time even if it did."""
    print(f"\n## {name}: {PARTS[name].__doc__}\n", flush=True)
    start = time.perf_counter()
    try:
        text = f"{measure()}\n\n{_describe_machine()}"
    except UnavailableError as reason:
        print(f"Not measured: {reason}.")
        return True
    except Exception:
        traceback.print_exc()
        return False
    print(f"{text}\n(It took {time.perf_counter() - start:.0f} s.)", flush=True)
    if write:
        publish(name, text)
    return True


def main() -> None:
    arguments = _parse_arguments()
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STEPC_CACHE_DIR"] = str(Path(scratch, "stepc"))
        kept = arguments.keep and arguments.keep.resolve()
        native, held = (
            [Contest(workload, Path(scratch), kept, avx2=avx2) for workload in arguments.workloads]
            for avx2 in (False, True)
        )
        for name in arguments.parts:
            measure = PARTS[name].measure
            if name in CONTESTED:
                measure = functools.partial(measure, held if name == "steps-avx2" else native)
            if not _run(name, measure, arguments.write):
                failed.append(name)
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
