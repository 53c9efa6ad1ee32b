"""Runs the linters, or with --fix the formatters, on every file that git does not ignore."""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# These ask for rules to be loaded from repositories that an offline build does not have.
NATIVE_RULE_WARNINGS = (
    "cc-binary cc-common cc-info cc-library cc-test cc-toolchain cc-toolchain-suite py sh-test"
)
BUILDIFIER_WARNINGS = "--warnings=" + ",".join(
    f"-native-{rule}" for rule in NATIVE_RULE_WARNINGS.split()
)


@dataclass(frozen=True)
class Tool:
    name: str
    check: list[str]
    fix: list[str] | None = None
    # The files to name after the command; with none, the tool finds its own.
    patterns: tuple[str, ...] = ()


def cache_directory(tool: str) -> str:
    """A place beside the bytecode that ./dev keeps out of the checkout."""
    if sys.pycache_prefix is None:
        sys.exit("run this as ./dev lint, ./dev format or ./dev test")
    return str(Path(sys.pycache_prefix, ROOT.relative_to(ROOT.anchor), tool))


def tools() -> list[Tool]:
    python = ("*.py",)
    references = [sys.executable, "scripts/references.py"]
    return [
        Tool(
            "clang-format",
            ["clang-format", "--dry-run", "--Werror"],
            ["clang-format", "-i"],
            ("*.h", "*.cc", "*.c"),
        ),
        Tool(
            "buildifier",
            ["buildifier", "--mode=check", "--lint=warn", BUILDIFIER_WARNINGS],
            ["buildifier", "--lint=fix", BUILDIFIER_WARNINGS],
            ("BUILD", "*.BUILD", "WORKSPACE", "*.bzl"),
        ),
        Tool(
            "ruff check",
            ["ruff", "check", "--no-cache", "--quiet"],
            ["ruff", "check", "--no-cache", "--quiet", "--fix-only"],
            python,
        ),
        Tool(
            "ruff format",
            ["ruff", "format", "--no-cache", "--quiet", "--check"],
            ["ruff", "format", "--no-cache", "--quiet"],
            python,
        ),
        Tool("references", references, [*references, "--write"]),
        Tool("mypy", ["mypy", "--no-error-summary", "--cache-dir", cache_directory("mypy")]),
        Tool(
            "clang-tidy",
            ["./dev", "bazel", "build", "--config=tidy", "//...", "//bazel:tidy_scope.so"],
        ),
    ]


def source_files() -> list[Path]:
    """Tracked and new files; or all of them, in a copy of the sources that has no history."""
    if (ROOT / ".git").exists():
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        names = os.fsdecode(subprocess.check_output(command, cwd=ROOT)).split("\0")
        paths = {ROOT / name for name in names}
    else:
        paths = set(ROOT.rglob("*"))
    return sorted(path.relative_to(ROOT) for path in paths if path.is_file())


def succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL).returncode == 0
    except OSError as error:
        print(f"cannot run {command[0]}: {error}", flush=True)
        return False


def run(fix: bool = False) -> dict[str, bool]:
    """Runs every tool, whatever the others find, and returns whether each passed."""
    files = source_files()
    verdicts = {}
    for tool in tools():
        command = tool.fix if fix else tool.check
        if command is None:
            continue
        chosen = [str(file) for file in files if any(map(file.match, tool.patterns))]
        verdicts[tool.name] = succeeds(command + chosen)
        print(f"{tool.name}: {'ok' if verdicts[tool.name] else 'FAILED'}", flush=True)
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="rewrite files instead of checking them")
    return 0 if all(run(parser.parse_args().fix).values()) else 1


if __name__ == "__main__":
    sys.exit(main())
