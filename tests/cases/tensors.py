"""Writes and prints small safetensors files, for RUN lines.

tensors.py write FILE x=F32:1,2,3 ...
tensors.py print FILE
"""

import json
import struct
import sys
from pathlib import Path

CODES = {"F32": "f", "F64": "d", "I64": "q", "BOOL": "?"}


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


def show(path):
    content = Path(path).read_bytes()
    start = 8 + struct.unpack_from("<Q", content)[0]
    header = json.loads(content[8:start])
    header.pop("__metadata__", None)
    for name, tensor in sorted(header.items()):
        first, end = tensor["data_offsets"]
        values = struct.iter_unpack(
            "<" + CODES[tensor["dtype"]], content[start + first : start + end]
        )
        print(f"{name} = [{', '.join(f'{value + 0:.6g}' for (value,) in values)}]")


if __name__ == "__main__":
    {"write": write, "print": show}[sys.argv[1]](*sys.argv[2:])
