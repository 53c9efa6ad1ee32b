"""Runs the linters, Bazel's tests and pytest, and ends with a count of their test cases."""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import lint

# How many cases "passed", "failed" and were "skipped".
Tally = Counter[str]


def read_junit(report: Path) -> Tally:
    """Counts nothing if the runner died before it finished its report."""
    try:
        cases = ElementTree.parse(report).iter("testcase")
    except (OSError, ElementTree.ParseError):
        return Tally()
    return Tally(map(outcome_of, cases))


def outcome_of(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is not None or case.get("status") == "notrun":
        return "skipped"
    return "passed"


def with_verdict(tally: Tally, succeeded: bool) -> Tally:
    """A run that failed counts as a failure even if none of its cases did."""
    return tally if succeeded or tally["failed"] else tally + Tally(failed=1)


def read_bazel_events(events: Path) -> Tally:
    """Bazel's event log names this run's reports; its output folder also holds stale ones."""
    tally = Tally()
    for line in events.read_text().splitlines(keepends=True) if events.exists() else []:
        result = json.loads(line).get("testResult") if line.endswith("\n") else None
        if result is None:
            continue
        cases = Tally()
        for output in result.get("testActionOutput", []):
            if output["name"] == "test.xml":
                cases += read_junit(Path(unquote(urlparse(output.get("uri", "")).path)))
        passed = result.get("status") == "PASSED"
        tally += with_verdict(cases, passed) or Tally(passed=1)
    return tally


def run_bazel(scratch: Path) -> Tally:
    events = scratch / "events.json"
    command = ["./dev", "bazel", "test", "--keep_going", f"--build_event_json_file={events}"]
    succeeded = lint.succeeds([*command, "//..."])
    return with_verdict(read_bazel_events(events), succeeded)


def run_pytest(scratch: Path, folder: str, python: list[str]) -> Tally:
    report = scratch / f"{folder}.xml"
    pytest = [*python, "-m", "pytest", "--quiet", f"--junitxml={report}"]
    succeeded = lint.succeeds([*pytest, f"tests/{folder}"])
    tally = read_junit(report)
    return with_verdict(tally, succeeded and tally.total() > 0)


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    linters = Tally("passed" if passed else "failed" for passed in lint.run().values())
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "linters": linters,
            "bazel": run_bazel(Path(scratch)),
            "pytest": run_pytest(Path(scratch), "python", [sys.executable]),
            "install": run_pytest(Path(scratch), "install", [sys.executable]),
        }
        for framework in ("jax", "paddle"):
            python = ["./dev", "exec", "--with", framework, "python"]
            parts[framework] = run_pytest(Path(scratch), framework, python)
    total = sum(parts.values(), Tally())
    if total["failed"]:
        print("Failures in:", ", ".join(name for name, part in parts.items() if part["failed"]))
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
