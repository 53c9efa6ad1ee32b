"""A traced program as the JSON that the compiler imports."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

Op = dict[str, Any]

_SIZES = {"1.shape", "1.shape64", "1.numel"}
# They take a size for the shape of their result, and not for its values.
_SHAPING = {
    *("1.arange", "1.expand", "1.eye", "1.gaussian", "1.reshape", "1.split", "1.tile", "1.uniform")
}


def _ids(values: list[dict[str, Any]]) -> list[int]:
    return [value["%"] for value in values]


def _attribute(attributes: list[dict[str, Any]], name: str) -> Any:
    return next((each["AT"].get("D") for each in attributes if each["N"] == name), None)


def _holds_floats(result: dict[str, Any]) -> bool:
    return "t_f" in str(result.get("TT")) or "t_bf" in str(result.get("TT"))


class Document:
    def __init__(self, root: dict[str, Any]) -> None:
        self.root = root
        self.ops: list[Op] = root["program"]["regions"][0]["blocks"][0]["ops"]

    def text(self, update: str) -> str:
        """compiler/importers/paddle/update.h says what `update` is."""
        return json.dumps({**self.root, "stepc_update": update})

    def _computations(self) -> Iterator[Op]:
        return (op for op in self.ops if op["#"] != "p")

    def differentiated(self) -> set[str]:
        """The parameters that `backward` would give a gradient. An optimizer skips the others."""
        parameters = [op for op in self.ops if op["#"] == "p" and not op["OA"][1]]
        sources = defaultdict(int, {op["O"]["%"]: 1 << bit for bit, op in enumerate(parameters)})
        for op in self._computations():
            operands, merged = _ids(op["I"]), 0
            for operand in operands:
                merged |= sources[operand]
            if op["#"] == "1.fetch":
                return {op["A"][-1] for bit, op in enumerate(parameters) if merged >> bit & 1}
            if op["#"] == "1.assign_out_":
                sources[operands[1]] = sources[operands[0]]
            stops = _attribute(op.get("OA", []), "stop_gradient") or []
            for result, stop in zip(op["O"], stops, strict=False):
                sources[result["%"]] = merged if _holds_floats(result) and not stop["D"] else 0
        return set()

    def first_use_of_size(self, other: "Document") -> Op | None:
        """The first op that takes the batch's size as a number, given a trace of another size."""
        sizes: set[int] = set()
        for op, twin in zip(self._computations(), other._computations(), strict=False):
            numbers = [
                [_attribute(each["A"], key) for key in ("value", "values", "bias", "y")]
                for each in (op, twin)
            ]
            differs = op["#"] != twin["#"] or numbers[0] != numbers[1]
            operands = _ids(op["I"])
            if op["#"] == "1.full_with_tensor" or (
                op["#"] == "1.slice" and operands[0] not in sizes
            ):
                operands = operands[:1]
            if op["#"] in _SHAPING or not (differs or op["#"] in _SIZES or sizes & {*operands}):
                continue
            # A float that is only made may yet be the end of a range.
            if op["#"] != twin["#"] or (op["#"] != "1.full" and any(map(_holds_floats, op["O"]))):
                return op
            sizes.update(_ids(op["O"]))
        return None
