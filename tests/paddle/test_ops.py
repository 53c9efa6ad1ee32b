"""Each op's value and gradients, against eager Paddle's. A group of cases is one program."""

import numpy as np
import paddle
import pytest
from op_cases import GROUPS
from paddle import nn
from paddle_support import assert_near

import stepc

LABELS = [[1, 0, 3], [2, 1, 2]]


class Cases(nn.Layer):
    def __init__(self, cases):
        super().__init__()
        self.cases = cases
        random = np.random.default_rng(0)
        for name in cases:
            for operand in "xy":
                values = nn.initializer.Assign(random.normal(size=(2, 3, 4)).astype("float32"))
                parameter = self.create_parameter([2, 3, 4], default_initializer=values)
                self.add_parameter(f"{name}_{operand}", parameter)

    def forward(self, labels):
        results = {
            name: case(getattr(self, f"{name}_x"), getattr(self, f"{name}_y"), labels)
            for name, case in self.cases.items()
        }
        loss = 0
        for result in results.values():
            flat = result.flatten()
            loss += (flat * paddle.sin(paddle.cumsum(paddle.ones_like(flat)))).sum()
        return loss, results


@pytest.mark.parametrize("group", GROUPS)
def test_values_and_gradients(group, subtests):
    layer, labels = Cases(GROUPS[group]), paddle.to_tensor(LABELS)
    loss, expected = layer(labels)
    loss.backward()
    expected = {name: result.numpy() for name, result in expected.items()}
    optimizer = paddle.optimizer.Momentum(parameters=layer.parameters())
    step = stepc.paddle.compile(layer, optimizer, labels)
    _, actual = step(labels)
    state, zeros = step.state_dict(), paddle.zeros([2, 3, 4])
    for name in GROUPS[group]:
        with subtests.test(name):
            assert_near(actual[name].numpy(), expected[name], 1e-5, f"{name}'s value")
            for operand in (f"{name}_x", f"{name}_y"):
                gradient = getattr(layer, operand).grad
                # The first velocity is the gradient.
                velocity = state.get(f"{operand}.velocity", zeros).numpy()
                assert_near(
                    velocity, (zeros if gradient is None else gradient).numpy(), 1e-5, operand
                )
