"""Lays out a prefix that needs nothing of the toolchain, and can be moved."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from distribution import ROOT, elf, licenses, metadata

# Each file's place in the prefix and in the build.
BINARIES = {
    "bin/stepc": "tools/stepc",
    "bin/stepc-opt": "tools/stepc-opt",
    "bin/stepc-run": "tools/stepc-run",
    "lib/libstepc_compiler.so": "compiler/libstepc_compiler.so",
    "lib/libstepc_runtime.so": "runtime/libstepc_runtime.so",
}
# Others' libraries, apart so that they never stand in for the system's.
BUNDLED = "lib/stepc"
LICENSES = "share/licenses/stepc"

ONEDNN = "libdnnl.so.3"
CXX = "libstdc++.so.6"
PRIVATE_CXX = "libstdc++-stepc.so.6"


def files_in(folder: Path) -> list[Path]:
    """Relative to the folder."""
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def _copy(source: Path, copy: Path) -> None:
    """Leaves Bazel's read-only modes behind."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, copy)


def _add_binaries(built: Path, prefix: Path) -> None:
    for place, source in BINARIES.items():
        elf.copy_stripped(built / source, prefix / place)
        # It fits in the old one's place, so the program headers stay where buildId reads them.
        elf.patch(prefix / place, "--set-rpath", f"$ORIGIN/../{BUNDLED}")


def _bundle(names: Iterable[str], folder: Path) -> set[str]:
    """Copies libraries of the toolchain and all that they need. They look for each other there."""
    pending, bundled = set(names), set[str]()
    while pending:
        name = pending.pop()
        bundled.add(name)
        elf.copy_stripped(Path(os.environ["STEPC_TOOLCHAIN"], "lib", name), folder / name)
        pending |= elf.needed_libraries(folder / name) - bundled
    return bundled


def _add_libraries(prefix: Path) -> None:
    folder = prefix / BUNDLED
    linked = {name for place in BINARIES for name in elf.needed_libraries(prefix / place)}
    licenses.write(prefix / LICENSES, _bundle(linked | {ONEDNN, CXX}, folder))
    # oneDNN needs a newer C++ library than the system's, which is loaded under that name by then.
    elf.patch((folder / CXX).rename(folder / PRIVATE_CXX), "--set-soname", PRIVATE_CXX)
    elf.patch(folder / ONEDNN, "--replace-needed", CXX, PRIVATE_CXX)
    for file in [*folder.iterdir(), *(prefix / place for place in BINARIES)]:
        elf.check_platform(file)


def _add_development_files(built: Path, prefix: Path) -> None:
    for part in ("compiler", "runtime"):
        _copy(ROOT / part / f"include/stepc/{part}.h", prefix / f"include/stepc/{part}.h")
    headers = built / "tools/stepc_mlir.include"
    for header in files_in(headers):
        _copy(headers / header, prefix / "include/stepc" / header)
    _copy(built / "tools/libstepc_mlir.a", prefix / "lib/libstepc_mlir.a")

    package = prefix / "lib/cmake/stepc"
    package.mkdir(parents=True)
    for template in (ROOT / "distribution/cmake").iterdir():
        text = template.read_text(encoding="utf-8").replace("@VERSION@", metadata.version())
        (package / template.name).write_text(text, encoding="utf-8")


def lay_out(built: Path, prefix: Path) -> None:
    """Fills an empty folder from Bazel's outputs."""
    _add_binaries(built, prefix)
    _add_libraries(prefix)
    _add_development_files(built, prefix)


def install(built: Path, prefix: Path) -> Path:
    """Replaces files only once all are made, and without harm to programs that are running."""
    with tempfile.TemporaryDirectory(prefix=".stepc-", dir=prefix) as scratch:
        lay_out(built, Path(scratch))
        for file in files_in(Path(scratch)):
            (prefix / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(Path(scratch, file), prefix / file)
    return prefix
