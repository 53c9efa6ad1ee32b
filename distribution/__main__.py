"""The part of `./dev install` and `./dev wheel` that follows the build."""

import argparse
import signal
import subprocess
import sys
from pathlib import Path

from distribution import DistributionError, prefix, wheel

ACTIONS = {"install": prefix.install, "wheel": wheel.make}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=ACTIONS)
    parser.add_argument("built", type=Path, help="Bazel's outputs")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    # So that the temporary folder is removed.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit("dev: stopped"))
    try:
        print(ACTIONS[arguments.action](arguments.built, arguments.folder.absolute()))
    except (DistributionError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"dev: {error}")


main()
