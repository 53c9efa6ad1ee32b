import paddle
import pytest
from paddle_models import GPT, text_batches
from paddle_support import assert_matches, assert_near, eager_step, twins, values_of

import stepc


def adamw_step(layer, batch, **options):
    optimizer = paddle.optimizer.AdamW(parameters=layer.parameters())
    return stepc.paddle.compile(layer, optimizer, batch, **options)


def first_gradients(step, layer):
    state = step.state_dict()
    return {name: state[f"{name}.moment1"].numpy() / 0.1 for name in values_of(layer)}


@pytest.mark.filterwarnings("error::stepc.StepWarning")
@pytest.mark.parametrize("attention, accumulate", [("written", 1), ("fused", 2), ("encoder", 2)])
def test_matches_paddle(attention, accumulate):
    layer, reference = twins(lambda: GPT(attention))
    batches = text_batches(10)
    step = adamw_step(layer, batches[0], accumulate=accumulate)
    losses = [float(step(*batches[0]))]
    gradients = first_gradients(step, layer)
    losses += [float(step(*batch)) for batch in batches[1:]]
    assert_matches(reference, batches, gradients, losses, values_of(layer))


def test_a_second_model_is_a_cache_hit():
    (batch,) = text_batches(1)
    adamw_step(GPT(), batch)
    assert adamw_step(GPT(), batch).report()["cache"] == "hit"


@pytest.mark.parametrize(
    "amp, tolerance", [("bf16", 0.05), (stepc.AMP("fp16", init_scale=256), 0.01)]
)
def test_mixed_precision_gives_near_gradients(amp, tolerance):
    layer, reference = twins(GPT)
    (batch,) = text_batches(1)
    step = adamw_step(layer, batch, amp=amp)
    loss, expected = eager_step(
        reference, paddle.optimizer.SGD(parameters=reference.parameters()), batch
    )
    assert_near(float(step(*batch)), loss, tolerance, "the loss")
    assert not step.skipped
    assert step.loss_scale == (1 if amp == "bf16" else 256)
    for name, gradient in first_gradients(step, layer).items():
        assert_near(gradient, expected[name], tolerance, name)
