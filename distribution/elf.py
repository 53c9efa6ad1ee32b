"""Reads and edits what programs and libraries ask of the dynamic loader."""

import re
import subprocess
from pathlib import Path

from distribution import DistributionError

PLATFORM = "manylinux_2_35_x86_64"

# What every system of that platform has: its libraries, and their newest symbol versions.
SYSTEM_LIBRARIES = {
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libstdc++.so.6",
}
NEWEST_VERSIONS = {"GLIBC": (2, 35), "GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13), "GCC": (12, 0, 0)}


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy_stripped(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    _run("llvm-objcopy", "--strip-all", source, copy)
    copy.chmod(0o755)


def patch(file: Path, *options: str) -> None:
    _run("patchelf", *options, file)


def needed_libraries(file: Path) -> set[str]:
    """Those that the platform lacks."""
    listing = _run("llvm-readelf", "--dynamic", file)
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", listing)) - SYSTEM_LIBRARIES


def check_platform(file: Path) -> None:
    """Fails if the file needs a newer version of a system's library than the platform has."""
    needs = _run("llvm-readelf", "--version-info", file).partition("Version needs section")[2]
    for library, names in re.findall(r"File: (\S+).*\n((?:.*Name: .*\n)+)", needs):
        for family, number in re.findall(r"Name: ([A-Z]+)_([\d.]+)\s", names):
            version = tuple(map(int, number.split(".")))
            if library in SYSTEM_LIBRARIES and version > NEWEST_VERSIONS[family]:
                symbols = _run("llvm-nm", "--dynamic", "--demangle", "-uj", file).splitlines()
                culprits = "".join(f"\n  {s}" for s in symbols if s.endswith(f"{family}_{number}"))
                raise DistributionError(f"{file.name} needs what {PLATFORM} lacks:{culprits}")
