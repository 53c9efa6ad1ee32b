"""The examples, run as a user runs them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import transformers

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(script, *arguments, status=0):
    command = [sys.executable, EXAMPLES / script, *arguments]
    process = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout if status == 0 else process.stderr


@pytest.mark.usefixtures("empty_cache")
def test_demo(tmp_path):
    output = run("demo.py", "--steps=60")
    assert "2 ranks" in output and "cache miss" in output and "tokens/s" in output
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", output)]
    assert losses[-1] < 0.75 * losses[0]

    text = tmp_path / "my tëxt.txt"
    text.write_text("abc " * 100)
    assert "cache hit" in run("demo.py", text, "--steps=2")


def test_demo_explains_a_bad_file(tmp_path):
    assert "No such file" in run("demo.py", tmp_path / "absent.txt", status=1)
    (tmp_path / "short.txt").write_text("abc")
    assert "needs more than" in run("demo.py", tmp_path / "short.txt", status=1)


def test_distilgpt2_follows_eager():
    try:
        transformers.AutoConfig.from_pretrained("distilbert/distilgpt2")
    except OSError as error:
        pytest.skip(f"distilbert/distilgpt2 cannot be downloaded: {error}")
    output = run("finetune_distilgpt2.py", "--compare", "--batch=1", "--length=32")
    pairs = re.findall(r"stepc (\S+) +eager (\S+)", output)
    assert len(pairs) == 10
    for compiled, eager in pairs:
        assert float(compiled) == pytest.approx(float(eager), rel=1e-3)
