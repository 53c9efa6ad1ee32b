"""Compares a step with eager Paddle."""

import subprocess

import numpy as np
import paddle

import stepc


def twins(make):
    first, second = make(), make()
    second.set_state_dict(first.state_dict())
    return first, second


def values_of(layer):
    return {name: parameter.numpy() for name, parameter in layer.named_parameters()}


def eager_step(layer, optimizer, batch, loss_fn=None):
    """Gives the loss and the gradients."""
    loss = loss_fn(layer, *batch) if loss_fn else layer(*batch)
    loss.backward()
    gradients = {n: p.grad.numpy() for n, p in layer.named_parameters() if p.grad is not None}
    optimizer.step()
    optimizer.clear_grad(set_to_zero=False)
    return float(loss), gradients


def assert_near(actual, expected, tolerance, what, scale=None):
    """In relative L2 norm. NaN fails."""
    assert np.shape(actual) == np.shape(expected), what
    error = np.linalg.norm(np.ravel(actual - expected))
    assert error <= tolerance * (scale or np.linalg.norm(np.ravel(expected))), what


def assert_matches(reference, batches, gradients, losses, values):
    """Takes the first gradients, the losses and the last values of 10 steps of default AdamW."""
    optimizer = paddle.optimizer.AdamW(parameters=reference.parameters())
    before = values_of(reference)
    steps = [eager_step(reference, optimizer, batch) for batch in batches]
    assert len(steps) == len(losses) == 10
    for loss, (expected, _) in zip(losses, steps, strict=True):
        assert_near(loss, expected, 1e-4, "the loss")
    largest = max(np.linalg.norm(gradient) for gradient in steps[0][1].values())
    for name, after in values_of(reference).items():
        expected = steps[0][1][name]
        is_noise = np.linalg.norm(expected) < 1e-6 * largest
        assert_near(gradients[name], expected, 1e-4, name, largest if is_noise else None)
        if not is_noise:
            # The key's part of a joint bias has a gradient of 0 but for rounding, too.
            real = np.abs(expected) > 1e-6 * np.abs(expected).max() if "qkv.bias" in name else ...
            assert_near(
                (values[name] - before[name])[real], (after - before[name])[real], 1e-2, name
            )


def assert_trains_alike(make_layer, make_optimizer, batches, loss_fn=None, **options):
    """Gives the step."""
    layer, reference = twins(make_layer)
    optimizer, eager = make_optimizer(layer), make_optimizer(reference)
    before = values_of(layer)
    step = stepc.paddle.compile(layer, optimizer, batches[0], loss_fn, **options)
    for batch in batches:
        loss, _ = eager_step(reference, eager, batch, loss_fn)
        assert_near(float(step(*batch)), loss, 1e-5, "the loss")
        for each in (optimizer._learning_rate, eager._learning_rate):
            if not isinstance(each, float):
                each.step()
    for (name, actual), expected in zip(
        values_of(layer).items(), values_of(reference).values(), strict=True
    ):
        assert_near(actual - before[name], expected - before[name], 1e-4, name)
    return step


def run(*command, fails=False):
    """Gives what it prints."""
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    assert process.returncode == fails, process.stderr
    return process.stdout + process.stderr
