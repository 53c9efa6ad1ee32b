"""Programs that are still JSON, but that Paddle would not write. None may crash the importer."""

import copy
import os
import random

import paddle
import pytest
from op_cases import GROUPS
from test_ops import LABELS, Cases

import stepc
from stepc.native import compiler
from stepc.paddle.batch import Batch
from stepc.paddle.document import Document
from stepc.paddle.tracing import Objective, trace

ROUNDS = int(os.environ.get("STEPC_DAMAGE_ROUNDS", 3))
NUMBERS = [0, 1, -1, 2, -2, 3, 5, -9, 17, 0.5, 1e30, 2**31, 2**40, 2**63 - 1, -(2**63)]
TYPES = ["0.t_bool", "0.t_i32", "0.t_f16", "0.t_f64", "0.t_vec", "0.t_dtensor"]


def damage(root, names, chance):
    ops = Document(root).ops
    op = chance.choice([op for op in ops if op["#"] not in ("p", "1.data")])
    kind = chance.randrange(6)
    if kind == 0:
        op["#"] = chance.choice(names)
    elif kind == 1 and op["I"]:
        chance.choice(op["I"])["%"] = chance.randrange(op["O"][0]["%"])
    elif kind == 2:
        result = chance.choice(op["O"])["TT"]
        chance.choice([result, result["D"][0]])["#"] = chance.choice(TYPES)
    elif op["A"]:
        attribute = chance.choice([each["AT"] for each in op["A"][:3]])
        if isinstance(attribute.get("D"), list):
            items = attribute["D"]
            start = chance.randrange(len(items) + 1)
            items[start : start + chance.randrange(2)] = chance.choices(
                NUMBERS, k=chance.randrange(2)
            )
        elif isinstance(attribute.get("D"), bool):
            attribute["D"] = not attribute["D"]
        else:
            attribute["D"] = chance.choice(NUMBERS)


@pytest.mark.parametrize("group", GROUPS)
def test_is_imported_or_refused(group):
    batch, chance = Batch([paddle.to_tensor(LABELS)], {}, []), random.Random(0)
    documents = [
        trace(Objective(Cases({name: case}), None), batch, batch.shapes()).document
        for name, case in GROUPS[group].items()
    ]
    names = sorted({op["#"] for document in documents for op in document.ops} - {"p"})
    refused = 0
    for document in documents * ROUNDS:
        root = copy.deepcopy(document.root)
        damage(root, names, chance)
        try:
            assert "train.minimize" in compiler.print_ir(Document(root).text(""), [], None)
        except stepc.Error as error:
            assert str(error)
            refused += 1
    assert 0 < refused < len(documents) * ROUNDS
