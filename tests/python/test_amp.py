"""Mixed precision follows eager PyTorch in f32, and lowers what its lists say."""

import copy
import functools
import re

import pytest
import torch
import torch.nn.functional as F
import transformers
from support import Classifier, adamw, classifier_batch, eager_step, record, refused
from test_models import HUGGING_FACE, SIZES, padded_batch
from torch import nn

import models
import stepc
from stepc.torch.lowerings import LOWERINGS

GRADIENT_BOUNDS = {"bf16": 0.03, "f16": 0.005}
GPT_BLACK_LIST = ("reduce_sum", "c_softmax_with_cross_entropy", "elementwise_div")


def train_eagerly(model, batches, loss_fn=None):
    model = copy.deepcopy(model)
    optimizer = adamw(model)
    return record(model, optimizer, eager_step(model, optimizer, loss_fn), batches)


def train(model, batches, loss_fn=None, **options):
    optimizer = adamw(model)
    step = stepc.compile(model, optimizer, batches[0], loss_fn, **options)
    return record(model, optimizer, step, batches)


def assert_gradients_within(bound, actual, expected):
    """One that is zero but for rounding is judged against the largest."""
    assert actual.gradients.keys() == expected.gradients.keys()
    largest = max(gradient.norm() for gradient in expected.gradients.values())
    for name, gradient in expected.gradients.items():
        scale = gradient.norm() if gradient.norm() > 1e-6 * largest else largest
        assert (actual.gradients[name] - gradient).norm() <= bound * scale, name


def assert_first_step_within(bound, model, batch, loss_fn=None, **options):
    expected = train_eagerly(model, [batch], loss_fn)
    actual = train(model, [batch], loss_fn, **options)
    assert actual.losses == pytest.approx(expected.losses, rel=bound)
    assert_gradients_within(bound, actual, expected)


@functools.cache
def gpt_tiny_in_f32():
    model, batch = models.build("gpt-tiny")
    return train_eagerly(model, map(batch, range(200)))


@pytest.mark.parametrize("dtype", GRADIENT_BOUNDS)
def test_gpt_tiny_learns_as_in_f32(dtype):
    model, batch = models.build("gpt-tiny")
    actual, expected = train(model, list(map(batch, range(200))), amp=dtype), gpt_tiny_in_f32()
    assert_gradients_within(GRADIENT_BOUNDS[dtype], actual, expected)
    assert sum(actual.losses[180:]) <= 1.02 * sum(expected.losses[180:])
    assert all(parameter.dtype is torch.float32 for parameter in model.parameters())


@pytest.mark.filterwarnings("error::stepc.StepWarning")
@pytest.mark.parametrize(
    ("amp", "accumulate"),
    [
        (stepc.AMP("bf16", level="OD"), 1),
        (stepc.AMP("fp16", level="O1"), 2),
        (stepc.AMP("bf16", promote=True, black=GPT_BLACK_LIST), 2),
        (stepc.AMP("fp16"), 4),
    ],
)
def test_levels_and_micro_batches(amp, accumulate):
    model, batch = models.build("gpt-tiny")
    bound = GRADIENT_BOUNDS[amp.dtype]
    assert_first_step_within(bound, model, batch(0), amp=amp, accumulate=accumulate)


def test_experts():
    """Rounding may send a token to another expert, so the gradients are not compared."""
    model, batch = models.build("moe-tiny")
    batches = list(map(batch, range(10)))
    expected = train_eagerly(model, batches)
    assert train(model, batches, amp="bf16").losses == pytest.approx(expected.losses, rel=0.01)


# Rounding moves values across ReLU's kink, which costs T5's gradients 10% under PyTorch's autocast.
WITHOUT_RELU = {"t5": {"feed_forward_proj": "gated-gelu"}, "opt": {"activation_function": "gelu"}}


@pytest.mark.parametrize("dtype", GRADIENT_BOUNDS)
@pytest.mark.parametrize("name", HUGGING_FACE)
def test_hugging_face_with_padding(name, dtype):
    amp = stepc.AMP(dtype, init_scale=1024)
    model = HUGGING_FACE[name](**WITHOUT_RELU.get(name, {}))
    assert_first_step_within(GRADIENT_BOUNDS[dtype], model, padded_batch(0), amp=amp)


def test_a_summed_loss_with_more_terms_than_f16_can_count():
    def loss_fn(model, x):
        return model(x).abs().sum(0).mean()

    model, batch = nn.Linear(4, 2), (torch.randn(70000, 4) / 8,)
    nn.init.zeros_(model.bias).requires_grad_(False)
    amp = stepc.AMP("fp16", init_scale=1)
    assert_first_step_within(0.005, model, batch, loss_fn, amp=amp, accumulate=2)


SPELLED_OUT_LOSSES = {
    "sigmoid, then its likelihood": lambda y, t: F.binary_cross_entropy(y.sigmoid(), t),
    "softmax, then log": lambda y, t: -(y.softmax(-1).log() * t).mean(),
    "a squashed policy": lambda y, t: torch.log(1 - (y / 2).tanh() ** 2 + 1e-6).mean(),
    "exp, then log": lambda y, t: y.exp().sum(-1).log().mean(),
    "squared error": lambda y, t: ((y - 300 * t) ** 2).mean(),
}


@pytest.mark.parametrize("accumulate", [1, 2])
@pytest.mark.parametrize("name", SPELLED_OUT_LOSSES)
def test_a_loss_that_is_spelled_out_survives_large_logits(name, accumulate):
    def loss_fn(model, x, target):
        return SPELLED_OUT_LOSSES[name](model(x), target)

    model = nn.Linear(8, 8)
    nn.init.eye_(model.weight)
    batch = (torch.linspace(-12, 12, 32)[torch.randperm(32)].view(4, 8), torch.rand(4, 8).round())
    amp = stepc.AMP("fp16", init_scale=16)
    assert_first_step_within(0.005, model, batch, loss_fn, amp=amp, accumulate=accumulate)


def test_a_weight_that_is_edited_between_steps_has_no_stale_copy():
    model = Classifier()
    step = stepc.compile(model, adamw(model), classifier_batch(0), amp="bf16", accumulate=2)
    step(*classifier_batch(0))
    with torch.no_grad():
        model.head.weight.mul_(10)
        expected = model(*classifier_batch(1)).item()
    assert step(*classifier_batch(1)).item() == pytest.approx(expected, rel=0.01)


def test_gpt_small_needs_few_casts_and_less_memory_without_promotion():
    def report(amp):
        model, batch = models.build("gpt-small")
        return stepc.compile(model, adamw(model), batch(0), amp=amp).report()

    plain, promoted = (
        report(stepc.AMP("bf16", promote=promote, black=GPT_BLACK_LIST))
        for promote in (False, True)
    )
    assert 0 < plain["casts"] <= 0.3 * promoted["casts"]
    assert plain["bytes_moved"] < promoted["bytes_moved"]
    assert plain["arena_peaks"]["activations"] <= 0.7 * report(None)["arena_peaks"]["activations"]


def result_types(step, op):
    lines = (
        line for line in step.ir(after="amp-insert-casts").splitlines() if f"train.{op} " in line
    )
    return [re.findall(r"b?f\d+(?=>)", line)[-1] for line in lines]


class PartlyExact(Classifier):
    def logits(self, tokens):
        x = self.table(tokens)
        with torch.autocast("cpu", enabled=False):
            x = self.hidden(x.float()).tanh()
        return self.head(x.relu())


def test_an_autocast_off_region_stays_f32():
    model = PartlyExact()
    step = stepc.compile(model, adamw(model), classifier_batch(0), amp="bf16")
    assert result_types(step, "linear") == ["f32", "bf16"]
    assert result_types(step, "tanh") + result_types(step, "relu") == ["f32", "bf16"]


def test_a_step_with_autocast_off_throughout_is_exact_and_has_its_own_cache_entry():
    def loss_fn(model, *batch):
        with torch.autocast("cpu", enabled=False):
            return model(*batch)

    model = Classifier()
    stepc.compile(model, adamw(model), classifier_batch(0), amp="bf16")
    assert_first_step_within(1e-5, model, classifier_batch(0), loss_fn, amp="bf16")


@pytest.mark.parametrize("accumulate", [1, 2])
def test_llama_with_activations_whose_squares_overflow_f16(accumulate):
    model = HUGGING_FACE["llama"]()
    nn.init.normal_(model.model.embed_tokens.weight, std=400)
    amp = stepc.AMP("fp16", init_scale=16384)
    assert_first_step_within(0.005, model, padded_batch(0), amp=amp, accumulate=accumulate)


F32 = torch.float32


def squared_in_place(x):
    return x.clone().float().pow_(2)


def squared_after_no_grad(x):
    with torch.no_grad():
        same = x.float()
    return same**2


SQUARES = {
    "float": lambda x: x.float() ** 2,
    "to": lambda x: x.to(torch.float32) ** 2,
    "to with keywords": lambda x: x.to(dtype=torch.float, device=x.device) ** 2,
    "to a global": lambda x: x.to(F32) ** 2,
    "type": lambda x: x.type(torch.float32) ** 2,
    "an op's dtype": lambda x: x.cumsum(1, dtype=torch.float32) ** 2,
    "in place": squared_in_place,
    "under no_grad": squared_after_no_grad,
}


@pytest.mark.filterwarnings("error::stepc.StepWarning")
@pytest.mark.parametrize("name", SQUARES)
def test_a_request_for_f32_counts(name):
    def loss_fn(model, x):
        return SQUARES[name](model(x)).mean(1).sqrt().mean().float()

    model, batch = nn.Linear(8, 8), (torch.randn(4, 8) * 1000,)
    amp = stepc.AMP("fp16", init_scale=1)
    assert_first_step_within(0.005, model, batch, loss_fn, amp=amp, accumulate=2)


@pytest.mark.parametrize(
    ("branch", "expected"),
    [
        (lambda x: x.float().cos(), "f32"),
        (lambda x: x.float().cos().to(x.device), "f32"),
        (lambda x: x.to(torch.float32).cos().to(x.dtype), "bf16"),
        (lambda x: F.softmax(x, -1, dtype=torch.float32).type(x.dtype), "bf16"),
        (lambda x: x.float().cos().type_as(x), "bf16"),
        (lambda x: x.float().cos().to(x), "bf16"),
        (lambda x: x.to(x.dtype), "bf16"),
        (lambda x: torch.ones_like(x, dtype=torch.float32).float(), "bf16"),
    ],
)
def test_a_residual_sum_is_low_unless_f32_is_still_asked_for(branch, expected):
    def loss_fn(model, x):
        x = model(x)
        return (x + branch(x)).sum()

    model = nn.Linear(4, 4)
    step = stepc.compile(model, adamw(model), (torch.randn(2, 4),), loss_fn, amp="bf16")
    assert result_types(step, "add")[0] == expected


def olmo2():
    """Its norms come last in each branch, so their results go straight into the residual sums."""
    return transformers.Olmo2ForCausalLM(transformers.Olmo2Config(eos_token_id=0, **SIZES))


@pytest.mark.parametrize("build", [HUGGING_FACE["llama"], olmo2], ids=["llama", "olmo2"])
def test_spelled_out_norms_leave_the_residual_stream_low(build):
    model = build()
    step = stepc.compile(model, adamw(model), padded_batch(0), amp="fp16")
    lines = step.ir(after="amp-insert-casts").splitlines()
    sums = [line for line in lines if "train.add " in line and "4x12x32x" in line]
    assert len(sums) == 4 and not any("f32" in line for line in sums)


def test_without_amp_a_request_for_f32_leaves_no_trace():
    def loss_fn(model, x):
        return model(x).float().sin().to(x.dtype).sum()

    model = nn.Linear(4, 4)
    assert (
        "train.cast" not in stepc.compile(model, adamw(model), (torch.randn(2, 4),), loss_fn).ir()
    )


@pytest.mark.parametrize(
    ("black", "expected"), [((), "bf16"), (("exp", "log1p"), "bf16"), (("softplus",), "f32")]
)
def test_the_lists_take_an_op_whole(black, expected):
    def loss_fn(model, x):
        return F.softplus(model(x)).sin().sum()

    model, amp = nn.Linear(4, 4), stepc.AMP("bf16", promote=True, black=black)
    step = stepc.compile(model, adamw(model), (torch.randn(2, 4),), loss_fn, amp=amp)
    assert result_types(step, "sin") == [expected]


def test_the_lists_know_every_arithmetic_op_that_pytorch_code_may_call():
    families = ("activations", "arithmetic", "layers", "losses", "reductions")
    names = {
        name.partition(".")[0]
        for name, lowering in LOWERINGS.items()
        if lowering.__module__.endswith(families)
    }
    names -= {"all", "any", "argmax", "argmin", "_prelu_kernel"}
    model, amp = Classifier(), stepc.AMP("bf16", black=[f"aten.{name}" for name in names])
    step = stepc.compile(model, adamw(model), classifier_batch(0), amp=amp)
    assert "bf16" not in step.ir(after="amp-insert-casts")


def test_an_unknown_name_is_refused_with_a_suggestion():
    model = Classifier()
    optimizer = adamw(model)
    with refused(model, optimizer, "unknown op 'layernorm'; did you mean 'layer_norm'"):
        amp = stepc.AMP("bf16", black=["layernorm"])
        stepc.compile(model, optimizer, classifier_batch(0), amp=amp)
