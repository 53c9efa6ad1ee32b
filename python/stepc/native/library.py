"""Finds and loads stepc's shared libraries."""

import ctypes
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stepc.errors import Error

# In a wheel, the package's folder also holds what `./dev install` installs.
PREFIX = Path(__file__).parent.parent

API_VERSIONS = {"compiler": 2, "runtime": 4}


def find(part: str) -> Path:
    name = f"libstepc_{part}.so"
    folders = [Path(f) for f in os.environ.get("STEPC_LIBRARY_PATH", "").split(os.pathsep) if f]
    folders.append(PREFIX / "lib")
    path = next((folder / name for folder in folders if (folder / name).exists()), None)
    if path is None:
        searched = ", ".join(map(str, folders))
        raise Error(f"{name} is not in {searched}; set STEPC_LIBRARY_PATH to its folder")
    return path


def load(part: str, functions: Mapping[str, Sequence[Any]]) -> ctypes.CDLL:
    """Loads libstepc_<part>.so. Each function is given as its result and parameter types."""
    path = find(part)
    try:
        library = ctypes.CDLL(str(path.absolute()), mode=ctypes.RTLD_LOCAL)
        version = getattr(library, f"stepc_{part}_api_version")()
        for function_name, (result, *parameters) in functions.items():
            function = getattr(library, function_name)
            function.restype, function.argtypes = result, parameters
    except OSError as error:
        raise Error(f"cannot load {path.name}: {error}") from None
    except AttributeError as error:
        raise Error(f"{path} is older than this package: {error}") from None
    if version < API_VERSIONS[part]:
        raise Error(f"{path} is older than this package")
    return library
