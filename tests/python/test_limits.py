"""Every entry takes what is at a limit of docs/limits.md, and refuses what is past it."""

import json
import struct
import subprocess

import pytest

from stepc.errors import Error
from stepc.native import compiler


def program(attribute="1", shape="1", prologue=""):
    return f"""{prologue}
module attributes {{user.note = {attribute}}} {{
  train.step @ignore(%x: tensor<{shape}xi8>) {{
    train.return
  }}
}}"""


def nested(depth, inner=""):
    return "[" * depth + inner + "]" * depth


def aliases(count, definition):
    lines = [f"#a{i + 1} = {definition.format(f'#a{i}')}" for i in range(count)]
    return program(f"#a{count}", prologue="\n".join(["#a0 = 1", *lines]))


# A program of a size, the largest size, and the refusal. An attribute starts one bracket deep.
LIMITS = {
    "nesting": (lambda n: program(nested(n - 1)), 64, "nested more than 64 deep"),
    "aliases": (lambda n: aliases(n - 1, "[{}]"), 256, "nested more than 256 deep"),
    "name": (lambda n: program("@" + "a" * (n - 1)), 4096, "longer than 4096 characters"),
    "width": (lambda n: program(f"1 : i{n}"), 1024, "'i1025' is wider"),
    "rank": (lambda n: program(shape="x".join("1" * n)), 16, "16 dimensions"),
    "elements": (lambda n: program(shape=n), 2**40, "2^40 elements"),
    "ranks": (
        lambda n: program().replace("train.step", f"train.mesh data = {n} train.step"),
        2**20,
        "ranks",
    ),
}

# Each would overflow the stack of a parser, or keep it busy for hours.
ABSURD = {
    "lists": program("[" * 10**6),
    "types": program("tuple<" * 10**5),
    "regions": "module {" * 10**5,
    "signs": program("affine_map<(i) -> (" + "-" * 10**6),
    "doubling": aliases(60, "[{0}, {0}]"),
    "digits": program("9" * 10**7),
    "result": program().replace("train.return", "train.return %y#4000000000 : tensor<f32>"),
    "json": '{"program": ' + "[" * 10**6,
}


def tool(*command, text=None):
    """The error, or nothing."""
    process = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    assert process.returncode in (0, 1), process.stderr[-2000:]
    return process.stderr if process.returncode else ""


def c_api(text):
    try:
        compiler.compile_text(text, [])
    except Error as error:
        return str(error)
    return ""


@pytest.fixture(params=["stepc-opt", "stepc", "c_api"])
def read(request):
    return {
        "stepc-opt": lambda text: tool("stepc-opt", text=text),
        "stepc": lambda text: tool("stepc", "compile", "-", "-o", "/dev/null", text=text),
        "c_api": c_api,
    }[request.param]


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_exact(read, name):
    make, limit, refusal = LIMITS[name]
    assert read(make(limit - 1)) == read(make(limit)) == ""
    assert refusal in read(make(limit + 1))


@pytest.mark.parametrize("name", ABSURD)
def test_absurd_text_is_refused_briefly(read, name):
    assert 0 < len(read(ABSURD[name])) < 500


def test_brackets_in_strings_and_comments_do_not_count():
    assert c_api(program('"\\"' + "[" * 100 + '"', prologue="// " + "(" * 100)) == ""


def test_a_refusal_names_its_place():
    assert "<step>:2:95: brackets" in c_api(program(nested(64)))


@pytest.mark.parametrize(
    "command",
    [["stepc-opt"], ["stepc", "compile"], ["stepc", "check"], ["stepc", "report"], ["stepc-run"]],
)
def test_a_huge_file_is_not_read(tmp_path, command):
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(2**31 + 1)
    assert "larger than 2 GiB" in tool(*command, tmp_path / "sparse")


def test_a_link_profile_is_screened(tmp_path):
    command = ["stepc", "compile", "-", "-o", "/dev/null", "--link", tmp_path / "link"]
    (tmp_path / "link").write_text("[" * 2**20)
    assert "nested more than 64 deep" in tool(*command, text=program())
    (tmp_path / "link").write_text(" " * (2**20 + 1))
    assert "larger than 1 MiB" in tool(*command, text=program())


def test_a_safetensors_header_is_screened(tmp_path):
    step, state = tmp_path / "step", tmp_path / "state"
    step.write_bytes(compiler.compile_text(program(), []).data)

    def load(header, size=None):
        with open(state, "wb") as file:
            file.write(struct.pack("<Q", size or len(header)) + header.encode())
            file.truncate(8 + (size or len(header)))
        return tool("stepc-run", step, "--state", state, "--steps=0")

    def of_depth(depth):
        return json.dumps({"__metadata__": {'"[[': json.loads(nested(depth - 2))}})

    assert load(of_depth(63)) == load(of_depth(64)) == ""
    assert "nested more than 64 deep" in load(of_depth(65))
    assert "larger than 100 MB" in load("{}", size=10**8 + 1)
