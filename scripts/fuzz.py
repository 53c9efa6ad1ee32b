"""Fuzzes stepc's readers under AddressSanitizer and UndefinedBehaviorSanitizer, one at a time."""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "tests/fuzz"

# Between the inputs of one file, as in a lit test.
SEPARATOR = b"\n// -----\n"

LIBFUZZER_FLAGS = ["-timeout=30", "-rss_limit_mb=3072", "-print_final_stats=1"]
SANITIZER_OPTIONS = {
    # LLVM and Abseil poison memory only in instrumented code, and most of the program is not.
    "ASAN_OPTIONS": "allow_user_poisoning=0:malloc_context_size=8",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    executions: int
    clean: bool


def cpu_seconds_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = map(int, fields[11:13])
    return (user + system) / os.sysconf("SC_CLK_TCK")


def stop_after(process: subprocess.Popen[bytes], cpu_seconds: float) -> float:
    """Returns the time that it took. libFuzzer's own limit would count a busy machine's waits."""
    spent = 0.0
    while process.poll() is None:
        spent = cpu_seconds_of(process.pid)
        if spent >= cpu_seconds:
            process.send_signal(signal.SIGUSR1)
        time.sleep(0.5)
    return spent


def add_seeds(target: str, corpus: Path) -> None:
    corpus.mkdir(parents=True, exist_ok=True)
    for file in (SOURCES / "inputs" / target).iterdir():
        for number, seed in enumerate(file.read_bytes().split(SEPARATOR)):
            (corpus / f"{file.name}.{number}").write_bytes(seed)


def fuzz(target: str, fuzzer: Path, folder: Path, cpu_seconds: float) -> Run:
    """Stops at the first finding. `folder` keeps that, the log, and the corpus for the next run."""
    corpus, log = folder / "corpus", folder / "log"
    add_seeds(target, corpus)
    dictionary = SOURCES / "dictionaries" / f"{target}.dict"
    flags = [*LIBFUZZER_FLAGS, f"-dict={dictionary}", f"-artifact_prefix={folder}/"]
    with log.open("wb") as output:
        process = subprocess.Popen(
            [fuzzer, *flags, corpus],
            stderr=output,
            env=SANITIZER_OPTIONS | os.environ,
        )
        spent = stop_after(process, cpu_seconds)
    counted = re.search(rb"number_of_executed_units: (\d+)", log.read_bytes())
    return Run(spent, int(counted[1]) if counted else 0, clean=process.returncode == 0)


def main() -> int:
    known = sorted(folder.name for folder in (SOURCES / "inputs").iterdir())
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(known)}")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time for each target")
    parser.add_argument("--outputs", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    targets = options.targets or known
    if unknown := set(targets) - set(known):
        parser.error(f"there is no target {min(unknown)}; the targets are {', '.join(known)}")

    labels = [f"//tests/fuzz:{target}_fuzzer" for target in targets]
    if subprocess.call([ROOT / "dev", "bazel", "build", "--config=fuzz", *labels]) != 0:
        return 1
    runs = []
    for target in targets:
        folder = options.outputs / "fuzz" / target
        print(f"{target}: writing to {folder}", flush=True)
        fuzzer = options.outputs / "bin/tests/fuzz" / f"{target}_fuzzer"
        runs.append(run := fuzz(target, fuzzer, folder, options.seconds))
        verdict = "nothing found" if run.clean else "FAILED; its input is beside the log"
        print(f"{target}: {run.executions:,} inputs in {run.cpu_seconds:.0f} s, {verdict}")
    return 0 if all(run.clean for run in runs) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(1)
