"""Gathers the licences of what is built into stepc's programs or goes with them."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from distribution import DistributionError

# Each conda package that something is taken from, and what.
COMPONENTS = {
    "llvmdev": "LLVM, linked into the compiler",
    "mlir": "MLIR, linked into the compiler",
    "lld": "lld, linked into the compiler",
    "zlib": "zlib, linked into the compiler",
    "cuda-nvvm-impl": "NVIDIA's libdevice.10.bc, built into the compiler, for its use alone",
    "xxhash": "xxHash, linked into the compiler and the runtime",
    "flatbuffers": "FlatBuffers, compiled into the compiler and the runtime",
    "nlohmann_json": "JSON for Modern C++, compiled into the compiler and the runtime",
    "cli11": "CLI11, compiled into the commands",
    "libabseil": "Abseil, in lib/stepc",
    "zstd": "Zstandard, in lib/stepc",
    "onednn": "oneDNN, in lib/stepc, changed to ask for the C++ library beside it",
    "libstdcxx": "GCC's C++ library, in lib/stepc under another name; its source is that of GCC",
}

Record = dict[str, Any]


def _records() -> dict[str, Record]:
    """What conda knows of each package that the build uses."""
    records = {}
    for variable in ("STEPC_CUDA", "STEPC_TOOLCHAIN"):
        for path in Path(os.environ[variable], "conda-meta").glob("*.json"):
            name = path.name.rsplit("-", 2)[0]
            if name in COMPONENTS or name == "ld_impl_linux-64":
                records[name] = json.loads(path.read_bytes()) | {"prefix": path.parent.parent}
    return records


def _texts_of(record: Record) -> Path:
    """Where ./dev has kept them."""
    folder = Path(record["prefix"], "licenses", "{name}-{version}-{build}".format_map(record))
    if not folder.is_dir():
        raise DistributionError(
            f"the licence of {record['name']} is missing; "
            f"delete {record['prefix']} to have it installed again"
        )
    return folder


def _copy_texts(name: str, records: dict[str, Record], folder: Path) -> None:
    if name == "libstdcxx":  # It brings only its exception to the GPL.
        shutil.copytree(records[name]["prefix"] / "share/licenses/libstdc++", folder)
        shutil.copy(_texts_of(records["ld_impl_linux-64"]) / "COPYING3", folder)
    else:
        shutil.copytree(_texts_of(records[name]), folder)


def write(folder: Path, bundled: Iterable[str]) -> None:
    """`bundled` names the toolchain's libraries that are copied. Each must be accounted for."""
    records = _records()
    covered = {file for name in COMPONENTS for file in records[name]["files"]}
    if unknown := sorted(name for name in bundled if f"lib/{name}" not in covered):
        raise DistributionError(f"{__file__} has no licence for {', '.join(unknown)}")
    notice = ["stepc includes these works. The folder of each name holds its terms."]
    for name, use in COMPONENTS.items():
        _copy_texts(name, records, folder / name)
        notice.append(f"{name} {records[name]['version']} ({records[name]['license']})\n  {use}")
    (folder / "NOTICE").write_text("\n\n".join(notice) + "\n", encoding="utf-8")
