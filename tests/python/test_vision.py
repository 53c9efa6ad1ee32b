"""Convolutional networks and a vision transformer against eager PyTorch."""

import copy
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
import transformers
from simulated_gpu import simulator_environment
from support import (
    adamw,
    assert_matches_eager,
    eager_step,
    marked_line,
    record,
    refused,
)
from torch import nn
from vision_models import Stack, assert_matches_parts, images, normed

import stepc
from resnet import ResNet

pytestmark = pytest.mark.filterwarnings("error::stepc.StepWarning")


def pixel_values(i):
    return dict(zip(("pixel_values", "labels"), images(i, rows=4, size=16), strict=True))


def test_resnet():
    model = ResNet(widths=(4, 8), depth=1, classes=5, pooled_stem=True)
    assert_matches_eager(model, lambda i: images(i, rows=4, size=16))


def test_hugging_face_resnet():
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], num_labels=5
    )
    assert_matches_eager(transformers.ResNetForImageClassification(config), pixel_values)


def test_hugging_face_vit():
    sizes = {"hidden_size": 16, "intermediate_size": 32, "image_size": 16, "patch_size": 4}
    config = transformers.ViTConfig(
        num_hidden_layers=1, num_attention_heads=2, num_labels=5, **sizes
    )
    assert_matches_eager(transformers.ViTForImageClassification(config), pixel_values, accumulate=2)


def test_products_that_go_by_lines():
    """Sixteen samples of eight columns are enough rows for a product."""
    model = Stack(
        *(nn.Conv2d(3, 4, 3, padding=1), nn.Tanh()),
        *(nn.Conv2d(4, 4, (3, 2), (2, 1), 1, groups=2), nn.Tanh()),
        *(nn.Conv2d(4, 2, 3, padding=1), nn.MaxPool2d(2), nn.Conv2d(2, 5, (2, 4))),
    )
    assert_matches_eager(model, images, steps=2)


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(4, 4, 3, 2, 1, groups=4), nn.GroupNorm(2, 4), nn.GELU())
        self.up = nn.ConvTranspose2d(4, 2, 2, 2)

    def forward(self, x):
        return torch.cat([x, self.up(self.down(x))], 1) * x.mean((1, 2, 3), keepdim=True).sigmoid()


def test_layers_that_keep_samples_apart_split_without_a_warning():
    model = Stack(
        nn.Conv2d(3, 4, 3, padding="same", padding_mode="reflect"),
        *(Branches(), nn.InstanceNorm2d(6, affine=True), nn.AvgPool2d(3, 1, 1), nn.Tanh()),
        *(nn.AdaptiveMaxPool2d(3), nn.AdaptiveAvgPool2d(2), nn.Conv2d(6, 5, 2)),
    )
    assert_matches_eager(model, images, steps=2, accumulate=2)


def test_a_convolution_across_samples_is_not_split_in_silence():
    model = nn.Conv1d(3, 3, 3, padding=1)
    with pytest.warns(stepc.StepWarning, match="train.convolution makes it more than a sum"):
        stepc.compile(
            model, adamw(model), (torch.ones(8, 3),), lambda m, x: m(x.T).mean(), accumulate=2
        )


@pytest.mark.parametrize(
    "options",
    [{"momentum": 0.3}, {"momentum": None, "affine": False}, {"track_running_stats": False}],
)
def test_each_micro_batch_has_its_own_statistics_and_is_counted(options):
    model = normed(**options)
    assert_matches_parts(model, parts=2, tracked=(0, 1), accumulate=2)
    assert model[1].momentum == options.get("momentum", 0.1) and not model[1]._forward_hooks


def test_statistics_are_frozen_in_eval_mode():
    model = normed(momentum=None)
    reference = copy.deepcopy(model)
    step = stepc.compile(model, torch.optim.SGD(model.parameters(), 0.1), images(0))
    eager = eager_step(reference, torch.optim.SGD(reference.parameters(), 0.1))
    for i, training in enumerate([True, False, True]):
        model.train(training), reference.train(training)
        torch.testing.assert_close(step(*images(i)), eager(*images(i)))
    torch.testing.assert_close(model.state_dict(), reference.state_dict())
    assert model[1].num_batches_tracked == 2


class Frozen(nn.BatchNorm2d):
    def forward(self, x):
        return F.batch_norm(x, self.running_mean, self.running_var, self.weight, self.bias)


class DefaultMomentum(nn.BatchNorm2d):
    def forward(self, x):
        statistics = self.running_mean, self.running_var
        return F.batch_norm(x, *statistics, self.weight, self.bias, True, self.momentum or 0.1)


class Ghost(nn.BatchNorm2d):
    def forward(self, x):
        return torch.cat([nn.BatchNorm2d.forward(self, part) for part in x.chunk(2)])


@pytest.mark.parametrize("kind", [Frozen, DefaultMomentum, Ghost])
def test_a_subclass_with_its_own_forward_and_no_momentum(kind):
    model = normed()
    model[1] = kind(4, momentum=None)
    assert_matches_eager(model, images, steps=2)


def test_running_statistics_need_no_pass_of_their_own_over_the_batch():
    def sums_over_images(**options):
        model = normed(**options)
        text = stepc.compile(model, adamw(model), images(0)).ir(after="keep-channels-last")
        return sum("reduce_sum" in line and "4x16x4x4x" in line for line in text.splitlines())

    assert sums_over_images() == sums_over_images(track_running_stats=False) == 4


@pytest.mark.parametrize(
    ("amp", "bound"), [("bf16", 0.05), (stepc.AMP("fp16", "O1", init_scale=64), 0.01)]
)
def test_mixed_precision(amp, bound):
    model = normed()
    reference = copy.deepcopy(model)
    optimizer = adamw(reference)
    expected = record(reference, optimizer, eager_step(reference, optimizer), [images(0)])
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, images(0), amp=amp)
    actual = record(model, optimizer, step, [images(0)])
    for name, gradient in expected.gradients.items():
        assert (actual.gradients[name] - gradient).norm() <= bound * gradient.norm(), name
    torch.testing.assert_close(model[1].running_var, reference[1].running_var, rtol=1e-3, atol=0)
    lines = step.ir(after="amp-insert-casts").splitlines()
    (convolution,) = (line for line in lines if "train.convolution" in line)
    assert "f32" not in convolution


def test_on_a_simulated_gpu():
    """In a process of its own, since a runtime keeps the driver that it has loaded."""
    script = "import pytest, simulated_gpu; simulated_gpu.install(); exit(pytest.main())"
    tests = [test_resnet, test_products_that_go_by_lines, test_mixed_precision]
    done = subprocess.run(
        [sys.executable, "-c", script, "-q", *(f"{__file__}::{test.__name__}" for test in tests)],
        cwd=Path(__file__).parent,
        env=os.environ | simulator_environment(),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_what_is_refused_is_named():
    def loss_fn(model, x):
        y = F.max_pool2d(model(x), 2, padding=1, dilation=3)  # dilation
        z = F.lp_pool2d(x, 2, 2) + F.fractional_max_pool2d(x, 1, 1)  # fractional
        return y.sum() + z.sum() + model(x[:0]).sum()  # empty

    model = nn.Conv2d(1, 1, 1)
    optimizer = adamw(model)
    with refused(model, optimizer, "3 things") as caught:
        stepc.compile(model, optimizer, (torch.ones(1, 1, 2, 2),), loss_fn)
    for mark, problem in [
        ("dilation", "max_pool2d with a dilation that is larger than the image"),
        ("fractional", "fractional_max_pool2d"),
        ("empty", "conv2d of an empty tensor"),
    ]:
        caught.match(f"{marked_line(loss_fn, f'# {mark}')} aten.{problem} is not supported")
