"""Makes the op and pass references from the TableGen sources, or checks that they are current."""

import argparse
import json
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "<!-- Made by `./dev format` from the TableGen sources: change those. -->"

Record = dict[str, Any]


class Records:
    """What some TableGen files define."""

    def __init__(self, sources: list[Path]) -> None:
        headers = Path(shutil.which("llvm-tblgen") or "").parent.parent / "include"
        command = ["llvm-tblgen", "--dump-json", "-I", str(ROOT), "-I", str(headers)]
        includes = "".join(f'include "{source}"\n' for source in sources)
        self._records: dict[str, Any] = json.loads(
            subprocess.check_output(command, input=includes, text=True)
        )

    def __getitem__(self, reference: Record) -> Record:
        record: Record = self._records[reference["def"]]
        return record

    def of_class(self, name: str) -> list[Record]:
        """In the order of their lines."""
        records = [self._records[key] for key in self._records["!instanceof"].get(name, [])]
        return sorted(records, key=lambda record: int(place_of(record)[1]))


def place_of(record: Record) -> list[str]:
    """The name of its file, and its line."""
    place: str = record["!locs"][0]
    return place.split(":")


def prose(text: str | None) -> str:
    return textwrap.dedent(text or "").strip()


def describe_constraint(records: Records, constraint: Record) -> str:
    kinds = constraint["!superclasses"]
    if "OpVariable" in kinds:
        effects = [records[effect]["effect"] for effect in constraint["decorators"]]
        verbs = ["read" if effect.endswith("Read") else "written" for effect in effects]
        inner = describe_constraint(records, records[constraint["constraint"]])
        return ", ".join(filter(None, [inner, " and ".join(verbs)]))
    for wrapper, words in {"Optional": "optional", "Variadic": "any number"}.items():
        if wrapper in kinds:
            return f"{describe_constraint(records, records[constraint['baseType']])} ({words})"
    if constraint["!name"] == "UnitAttr":
        return "a flag"
    # The limits on every tensor are stated once, in the docs.
    summary: str = constraint["summary"].split(" (static shape")[0]
    if "enumerants" in constraint:
        return " or ".join(f"`{records[case]['str']}`" for case in constraint["enumerants"])
    is_optional = constraint.get("isOptional") or constraint.get("defaultValue")
    return summary[0].lower() + summary[1:] + (" (optional)" if is_optional else "")


def describe_values(records: Records, values: Record) -> str:
    """Names that follow each other and are alike share one description."""
    groups: list[tuple[list[str], str]] = []
    for constraint, name in values["args"]:
        words = describe_constraint(records, records[constraint])
        if not groups or groups[-1][1] != words:
            groups.append(([], words))
        groups[-1][0].append(f"`{name}`")
    return "; ".join(f"{', '.join(names)}: {words}" for names, words in groups)


def describe_op(records: Records, op: Record) -> Iterator[str]:
    name = f"{records[op['opDialect']]['name']}.{op['opName']}"
    interfaces = [
        trait["cppInterfaceName"]
        for trait in map(records.__getitem__, op["traits"])
        if "cppInterfaceName" in trait and trait["cppNamespace"].startswith("::stepc")
    ]
    syntax = " ".join((op["assemblyFormat"] or "").split())
    facts = {
        "Syntax": syntax and f"`` {name} {syntax} ``",
        "Takes": describe_values(records, op["arguments"]),
        "Gives": describe_values(records, op["results"]),
        "Is": ", ".join(interfaces),
    }
    yield f"### `{name}`"
    yield op["summary"] + "."
    yield prose(op["description"])
    yield "\n".join(f"- {label}: {words}" for label, words in facts.items() if words)


def describe_dialect(name: str) -> Iterator[str]:
    families = sorted((ROOT / "dialects" / name).glob("*ops.td"))
    records = Records(families)
    (dialect,) = (record for record in records.of_class("Dialect") if record["name"] == name)
    yield f"# The `{name}` dialect"
    yield dialect["summary"] + "."
    yield prose(dialect["description"])
    yield (
        "The syntax is in MLIR's assembly format: `$x` is a value or an attribute, what is in "
        "backticks stands for itself, and `(...)?` may be left out. "
        "[The IR](../ir.md) has examples."
    )
    for family in families:
        topic = family.read_text(encoding="utf-8").splitlines()[0]
        yield "## " + topic.removeprefix("// ").removesuffix(".")
        for op in records.of_class("Op"):
            if place_of(op)[0] == family.name:
                yield from describe_op(records, op)
    yield "## Types and attributes"
    yield "\n".join(
        f"- `{sigil}{name}.{record['mnemonic']}`: {record['summary']}. "
        f"{' '.join(prose(record['description']).split())}".rstrip()
        for sigil, kind in {"!": "TypeDef", "#": "AttrDef"}.items()
        for record in records.of_class(kind)
        if records[record["dialect"]] is dialect
    )


def describe_pass(records: Records, record: Record) -> Iterator[str]:
    yield f"### `--{record['argument']}`"
    yield record["summary"] + "."
    yield prose(record["description"])
    yield "\n".join(
        f"- `{option['argument']}`: {option['description']}"
        for option in map(records.__getitem__, record["options"])
    )


def describe_passes() -> Iterator[str]:
    yield "# The passes"
    yield (
        "`stepc-opt` takes each as a flag, with its options as in `--fuse-allreduce=max-count=4`. "
        "[Architecture](../architecture.md#the-pipeline) gives their order."
    )
    for source in [*sorted(ROOT.glob("passes/*/passes.td")), *ROOT.glob("compiler/*/passes.td")]:
        yield f"## `{source.parent.relative_to(ROOT)}`"
        records = Records([source])
        for record in records.of_class("PassBase"):
            yield from describe_pass(records, record)


def pages() -> dict[Path, str]:
    paragraphs = {
        "train": describe_dialect("train"),
        "exec": describe_dialect("exec"),
        "passes": describe_passes(),
    }
    return {
        Path("docs/reference", f"{name}.md"): "\n\n".join(filter(None, [NOTICE, *page])) + "\n"
        for name, page in paragraphs.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="rewrite the pages that have drifted")
    may_write = parser.parse_args().write
    status = 0
    for page, text in pages().items():
        path = ROOT / page
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        if may_write:
            path.write_text(text, encoding="utf-8")
        else:
            print(f"{page} differs from its sources: run ./dev format")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
