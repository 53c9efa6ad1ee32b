"""Makes a wheel: the Python package, with an installed prefix in its folder."""

import base64
import hashlib
import os
import shutil
import stat
import tempfile
import zipfile
from pathlib import Path

from distribution import ROOT, metadata, prefix

# zlib's default takes twice as long to save a few percent.
COMPRESSION = 4


def _record(tree: Path, file: Path) -> str:
    data = (tree / file).read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{file},sha256={digest},{len(data)}\n"


def _lay_out(built: Path, tree: Path) -> None:
    package, dist_info = tree / "stepc", tree / metadata.dist_info()
    shutil.copytree(ROOT / "python/stepc", package, ignore=shutil.ignore_patterns("__pycache__"))
    prefix.lay_out(built, package)
    dist_info.mkdir()
    (package / prefix.LICENSES).rename(dist_info / "licenses")
    for name, text in metadata.files().items():
        (dist_info / name).write_text(text, encoding="utf-8")
    records = [_record(tree, file) for file in prefix.files_in(tree)]
    records.append(f"{dist_info.name}/RECORD,,\n")
    (dist_info / "RECORD").write_text("".join(records), encoding="utf-8")


def _zip(tree: Path, path: Path) -> None:
    """Leaves out the files' times, so that one build gives one wheel."""
    with zipfile.ZipFile(path, "w") as archive:
        for file in prefix.files_in(tree):
            entry = zipfile.ZipInfo(str(file))
            mode = 0o755 if os.access(tree / file, os.X_OK) else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, (tree / file).read_bytes(), zipfile.ZIP_DEFLATED, COMPRESSION)


def make(built: Path, folder: Path) -> Path:
    with tempfile.TemporaryDirectory(prefix=".stepc-", dir=folder) as scratch:
        tree, path = Path(scratch, "tree"), Path(scratch, metadata.wheel_name())
        _lay_out(built, tree)
        _zip(tree, path)
        return path.replace(folder / path.name)
