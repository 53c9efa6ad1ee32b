"""Writes, prints and compares small safetensors files, for RUN lines.

tensors.py write FILE x=F32:1,2,3 ...
tensors.py print FILE
tensors.py compare REFERENCE FILE ...
"""

import json
import math
import struct
import sys
from pathlib import Path

CODES = {"F32": "f", "F64": "d", "I32": "i", "I64": "q", "BOOL": "?"}


def write(path, *vectors):
    header, data = {}, b""
    for vector in vectors:
        name, _, rest = vector.partition("=")
        dtype, _, elements = rest.partition(":")
        values = json.loads(f"[{elements}]")
        start = len(data)
        data += struct.pack(f"<{len(values)}{CODES[dtype]}", *values)
        header[name] = {"dtype": dtype, "shape": [len(values)], "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def read(path):
    """The shape and the elements of each tensor."""
    content = Path(path).read_bytes()
    start = 8 + struct.unpack_from("<Q", content)[0]
    header = json.loads(content[8:start])
    header.pop("__metadata__", None)
    tensors = {}
    for name, tensor in sorted(header.items()):
        first, end = tensor["data_offsets"]
        values = struct.iter_unpack(
            "<" + CODES[tensor["dtype"]], content[start + first : start + end]
        )
        tensors[name] = tensor["shape"], [value for (value,) in values]
    return tensors


def show(path):
    for name, (_, values) in read(path).items():
        print(f"{name} = [{', '.join(f'{value + 0:.6g}' for value in values)}]")


def compare(reference, *paths):
    """Each file has the reference's tensors, each within 1e-4 of it in relative L2 norm."""
    wanted = read(reference)
    for path in paths:
        got = read(path)
        if got.keys() != wanted.keys():
            sys.exit(f"{path} and {reference} differ in having {got.keys() ^ wanted.keys()}")
        for name, (shape, values) in wanted.items():
            if got[name][0] != shape:
                sys.exit(f"{path} has '{name}' of shape {got[name][0]}, not {shape}")
            error, norm = math.dist(got[name][1], values), math.hypot(*values)
            if not error <= 1e-4 * norm:
                sys.exit(f"{path} has '{name}' off by {error} in {norm}")


if __name__ == "__main__":
    {"write": write, "print": show, "compare": compare}[sys.argv[1]](*sys.argv[2:])
