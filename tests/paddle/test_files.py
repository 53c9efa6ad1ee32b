"""Programs that Paddle has saved, through the commands."""

import json

import numpy as np
import paddle
import pytest
from doc_examples import examples_of, run_examples
from paddle import nn
from paddle.static import InputSpec
from paddle_models import GPT, LENGTH, MLP, point_batches, text_batches
from paddle_support import assert_matches, assert_near, eager_step, run
from safetensors.numpy import load_file, save_file


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(layer, batches, names, rows=4):
    spec = [
        InputSpec([rows, *each.shape[1:]], each.dtype, name)
        for name, each in zip(names, batches[0], strict=True)
    ]
    paddle.jit.save(layer, "model", input_spec=spec)
    layer.train()
    save_file({t.name: t.numpy() for t in [*layer.parameters(), *layer.buffers()]}, "state")
    columns = zip(names, zip(*batches, strict=True), strict=True)
    save_file(
        {name: np.stack([each.numpy() for each in column]) for name, column in columns}, "data"
    )


def train(steps, *launcher):
    files = ["--state", "state", "--data", "data", "--save", "after", "--results", "results"]
    run(*launcher, "stepc-run", "step", *files, "--steps", steps, "--threads", 1)
    return load_file("after"), float(load_file("results")["0"])


def test_a_saved_gpt_matches_paddle_on_two_ranks():
    layer, batches = GPT(), text_batches(10)
    save(layer, batches, ["tokens", "labels"], rows=2)
    run("stepc", "compile", "model.json", "-o", "step", "--ranks", 2)
    report = json.loads(run("stepc", "report", "step", "--json"))
    assert report["buckets"] and report["bucket_copy_bytes"] == 0 and not report["loss_is_averaged"]
    runs = [train(steps, "mpiexec", "-n", 2) for steps in range(1, 11)]
    names = {name: parameter.name for name, parameter in layer.named_parameters()}
    gradients = {name: runs[0][0][f"{own}.exp_avg"] / 0.1 for name, own in names.items()}
    values = {name: runs[-1][0][own] for name, own in names.items()}
    assert_matches(layer, batches, gradients, [loss for _, loss in runs], values)


def test_the_command_line_chooses_the_optimizer():
    layer, batches = MLP(), point_batches(3)
    layer.first.bias.stop_gradient = True
    save(layer, batches, ["x", "y"])
    options = ["--optimizer", "sgd", "--optimizer-settings", "lr=0.1,momentum=0.5"]
    run("stepc", "compile", "model.json", "-o", "step", *options)
    after, _ = train(3)
    optimizer = paddle.optimizer.Momentum(0.1, 0.5, layer.parameters())
    for batch in batches:
        eager_step(layer, optimizer, batch)
    for parameter in layer.parameters():
        assert_near(after[parameter.name], parameter.numpy(), 1e-5, parameter.name)


def save_static(finish=lambda loss: None):
    paddle.enable_static()
    try:
        program, startup = paddle.static.Program(), paddle.static.Program()
        with paddle.static.program_guard(program, startup):
            model = nn.Sequential(nn.Linear(4, 4), nn.Dropout(0.25))
            finish(model(paddle.static.data("x", [2, 4])).mean())
            paddle.static.Executor().run(startup)
            paddle.static.save(program, "model")
    finally:
        paddle.disable_static()


def test_a_static_program_keeps_its_dropout():
    save_static()
    text = run("stepc-opt", "model.json")
    assert "train.dropout" in text and "train.minimize" in text


def test_a_program_with_its_own_backward_pass_is_refused():
    save_static(lambda loss: paddle.optimizer.SGD().minimize(loss))
    assert "save the program before minimize()" in run("stepc-opt", "model.json", fails=True)


def test_a_dynamic_shape_is_refused():
    spec = [InputSpec([None, LENGTH], "int64", name) for name in ("tokens", "labels")]
    paddle.jit.save(GPT(), "model", input_spec=spec)
    assert "'tokens' has a dynamic shape" in run("stepc-opt", "model.json", fails=True)


def test_the_docs(tmp_path):
    run_examples(list(examples_of("docs/paddle.md")), tmp_path)
