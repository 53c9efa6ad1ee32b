"""The PEP 517 back end. It runs in the user's Python, and leaves the building to ./dev."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from distribution import ROOT, metadata


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    folder = Path(metadata_directory, metadata.dist_info())
    folder.mkdir()
    for name, text in metadata.files().items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    # These would lead the toolchain's own Python into pip's build environment.
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    environment["STEPC_DEV_TRANSIENT"] = "1"
    command = ["bash", str(ROOT / "dev"), "wheel", wheel_directory]
    if subprocess.run(command, env=environment, stdin=subprocess.DEVNULL).returncode != 0:
        sys.exit("stepc's wheel could not be built")
    return metadata.wheel_name()


def _sources() -> list[Path]:
    """Tracked and new files; or all of them, in a copy of the sources that has no history."""
    if (ROOT / ".git").exists():
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        names = os.fsdecode(subprocess.check_output(command, cwd=ROOT)).split("\0")
        paths = [ROOT / name for name in names]
    else:
        left_out = {"__pycache__", "dist", "PKG-INFO"}
        paths = [p for p in ROOT.rglob("*") if left_out.isdisjoint(p.relative_to(ROOT).parts)]
    return sorted(path for path in paths if path.is_file())


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem, sources = metadata.stem(), _sources()
    description = metadata.files()["METADATA"].encode()
    entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
    entry.size = len(description)
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        archive.addfile(entry, io.BytesIO(description))
        for path in sources:
            archive.add(path, f"{stem}/{path.relative_to(ROOT)}")
    return f"{stem}.tar.gz"
