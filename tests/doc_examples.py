"""Runs the fenced examples of a page of the docs, in order, in one folder.

A comment on the line above a block says `not run: REASON`, or `saved as NAME` for a file that a
later block uses.
"""

import contextlib
import re
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"^(?: *<!-- (?P<remark>[^\n]*) -->\n+)? *```(?P<language>\w*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Example:
    page: Path
    line: int
    language: str
    code: str
    remark: str

    def run(self, names):
        if self.remark.startswith("saved as "):
            Path(self.remark.removeprefix("saved as ")).write_text(self.code)
        elif self.language == "python":
            exec(compile("\n" * self.line + self.code, self.page, "exec"), names)
        elif self.language == "sh":
            # The tests are already inside `./dev exec`.
            script = re.sub(r"\./dev exec (--with \w+ )?", "", self.code)
            self.call(["bash", "-e", "-o", "pipefail", "-c", script], "")
        else:
            self.call(["stepc-opt"], self.code)

    def call(self, command, text):
        process = subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)
        assert process.returncode == 0, f"{self.page}:{self.line}\n{process.stderr}"


def examples_of(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    for match in BLOCK.finditer(text):
        remark, language = match["remark"] or "", match["language"]
        can_run = language in ("python", "sh", "mlir") or remark.startswith("saved as ")
        if can_run and not remark.startswith("not run: "):
            line = text.count("\n", 0, match.start("code"))
            yield Example(ROOT / page, line, language, textwrap.dedent(match["code"]), remark)


def run_examples(examples, folder):
    assert examples
    (folder / "examples").symlink_to(ROOT / "examples")
    names = {"__name__": "__main__"}
    with contextlib.chdir(folder):
        for example in examples:
            example.run(names)
