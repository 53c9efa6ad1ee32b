"""What a wheel says about itself, from pyproject.toml."""

import runpy
import tomllib

from distribution import ROOT
from distribution.elf import PLATFORM

# The package reaches its libraries through ctypes, so one wheel serves every Python.
TAG = f"py3-none-{PLATFORM}"


def version() -> str:
    return str(runpy.run_path(str(ROOT / "python/stepc/version.py"))["__version__"])


def stem() -> str:
    return f"stepc-{version()}"


def wheel_name() -> str:
    return f"{stem()}-{TAG}.whl"


def dist_info() -> str:
    return f"{stem()}.dist-info"


def _fields(*fields: tuple[str, str]) -> str:
    return "".join(f"{name}: {value}\n" for name, value in fields)


def files() -> dict[str, str]:
    """The text of each file of the .dist-info folder that needs no build."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    headers = _fields(
        ("Metadata-Version", "2.2"),
        ("Name", project["name"]),
        ("Version", version()),
        ("Summary", project["description"]),
        ("Requires-Python", project["requires-python"]),
        *(("Requires-Dist", each) for each in project.get("dependencies", [])),
        *(("Provides-Extra", extra) for extra in extras),
        *(("Requires-Dist", f'{each}; extra == "{e}"') for e in extras for each in extras[e]),
        ("Description-Content-Type", "text/markdown"),
    )
    scripts = "".join(f"{name} = {target}\n" for name, target in project["scripts"].items())
    return {
        "METADATA": headers + "\n" + (ROOT / project["readme"]).read_text(encoding="utf-8"),
        "WHEEL": _fields(
            ("Wheel-Version", "1.0"),
            ("Generator", stem()),
            ("Root-Is-Purelib", "false"),
            ("Tag", TAG),
        ),
        "entry_points.txt": "[console_scripts]\n" + scripts,
    }
