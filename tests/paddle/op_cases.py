"""Functions of two tensors of shape [2, 3, 4] and of labels of shape [2, 3] that are below 4."""

import math

import numpy as np
import paddle
import paddle.nn.functional as F


def edges(x):
    """Whole and half numbers, at which gradients have their kinks and ties."""
    return x + (paddle.round(x * 4) / 2 - x).detach()


def positive(x):
    return x * x + 0.5


def assigned(x, y):
    z = paddle.zeros([2, 3, 4])
    z[..., ::2] = x[..., :2]
    z[:, 1] = y[:, 0]
    z[0, :, 1:3] = 0.5
    return z


def held(x, y):
    frozen = x * y
    earlier = frozen.sin()
    frozen.stop_gradient = True
    with paddle.no_grad():
        unseen = x + y
    return earlier + frozen * x + unseen * y + x.detach() * y


def by_shape_tensor(x):
    shape = paddle.shape(x)
    steps = paddle.arange(shape[2]).astype("float32")
    return (x * steps).reshape([shape[0] * shape[1], shape[2]]) + paddle.ones([shape[2]])


def heads(x):
    return x.reshape([2, 3, 2, 2])


def attend(x, y, **options):
    return F.scaled_dot_product_attention(heads(x), heads(y), heads(x * y), **options)


def rows(x):
    return x.reshape([6, 4])


def lower(size, dtype):
    return paddle.tril(paddle.ones([size, size], dtype))


ARITHMETIC = {
    "operators": lambda x, y, i: (x + y[0]) * (1 - x) / positive(y) - 2 / positive(x) + (-y) ** 2,
    "scale": lambda x, y, i: paddle.scale(x, 3.0, 2.0, bias_after_scale=False),
    "integers": lambda x, y, i: x * (((i - 2) // 2 * 3 + (i - 2) % 3) / 2).unsqueeze(-1),
    "remainder": lambda x, y, i: x % 0.7 + (y.detach() // 0.3) * x,
    "maximum": lambda x, y, i: paddle.maximum(edges(x), edges(y)),
    "minimum": lambda x, y, i: paddle.minimum(edges(x), edges(y)),
    "powers": lambda x, y, i: positive(x) ** y + x**3 + positive(y) ** -0.5 + paddle.square(x),
    "roots": lambda x, y, i: positive(x).sqrt() + positive(y).rsqrt() + positive(x).reciprocal(),
    "exponentials": lambda x, y, i: x.exp() + y.expm1() + x.tanh() + y.erf(),
    "logarithms": lambda x, y, i: (
        positive(x).log() + positive(y).log2() + positive(x).log10() + positive(y).log1p()
    ),
    "angles": lambda x, y, i: x.sin() * y.cos() + paddle.atan2(x, y),
    "rounding": lambda x, y, i: y * (x.floor() + x.ceil() + edges(x).round() + edges(x).sign()),
    "abs": lambda x, y, i: edges(x).abs(),
    "clip": lambda x, y, i: edges(x).clip(-0.5, 1.0) + y.clip(min=0.1),
    "lerp": lambda x, y, i: paddle.lerp(x, y, 0.3) * paddle.linspace(-1, 2, 4),
    "add_n": lambda x, y, i: paddle.add_n([x, y, x]),
    "casts": lambda x, y, i: (x.astype("float64").exp() * (y * 3).detach().int().double()).float(),
    "comparisons": lambda x, y, i: paddle.where(
        ((x > y) & (x <= 1)) | ~((y >= 0) ^ (x < 0)) | (edges(x) == edges(y)), x, y * 2
    ),
    "logical": lambda x, y, i: (
        x
        * paddle.logical_xor(
            paddle.logical_and(x != y, paddle.logical_not(x.log().isnan())),
            paddle.logical_or((1 / edges(y)).isinf(), y.log().isfinite()),
        ).astype("float32")
    ),
    "masked_fill": lambda x, y, i: F.softmax(x.masked_fill(lower(4, "int64")[:3] == 0, -math.inf)),
    "stop_gradient": lambda x, y, i: held(x, y),
}

ACTIVATIONS = {
    "relu": lambda x, y, i: F.relu(edges(x)),
    "relu6": lambda x, y, i: F.relu6(edges(x) * 3),
    "leaky_relu": lambda x, y, i: F.leaky_relu(edges(x), 0.2),
    "prelu": lambda x, y, i: F.prelu(edges(x), y[0, :, 0]) + F.prelu(x, y[1, 0, :1]),
    "elu": lambda x, y, i: F.elu(edges(x), 0.7) + F.elu(y * 100),
    "selu": lambda x, y, i: F.selu(edges(x)),
    "celu": lambda x, y, i: F.celu(edges(x), 0.7),
    "gelu": lambda x, y, i: F.gelu(x) + F.gelu(y, approximate=True),
    "sigmoids": lambda x, y, i: F.sigmoid(x) + F.silu(y) + F.swish(x) + F.log_sigmoid(edges(y)),
    "softplus": lambda x, y, i: F.softplus(edges(x), 2, 3) + F.softplus(y * 100),
    "mish": lambda x, y, i: F.mish(x * 10),
    "softsign": lambda x, y, i: F.softsign(x) + F.tanhshrink(y),
    "hardtanh": lambda x, y, i: F.hardtanh(edges(x)),
    "hardsigmoid": lambda x, y, i: F.hardsigmoid(x * 3),
    "hardswish": lambda x, y, i: F.hardswish(edges(x) * 3),
    "softmax": lambda x, y, i: F.softmax(x, 1) + F.log_softmax(y),
    "gates": lambda x, y, i: F.glu(x) + F.swiglu(y) + F.swiglu(x, y)[..., :2],
}

SHAPES = {
    "reshape": lambda x, y, i: x.reshape([0, -1, 2]).flatten(1).unsqueeze([0, -1]).squeeze(0),
    "view": lambda x, y, i: (x * y).view([6, -1]).view_as(y) + (x + y).view(2, 3, 4),
    "squeeze": lambda x, y, i: x[:1, :, :1].squeeze() + y[:1].squeeze([0, 1])[:, 0],
    "transpose": lambda x, y, i: x.transpose([2, 0, 1]) + y.T.moveaxis(1, 2),
    "expand": lambda x, y, i: x[:, :1].expand([5, -1, 3, -1]) + y[0].expand_as(x),
    "tile": lambda x, y, i: x.tile([2, 1, 1, 3]),
    "repeat_interleave": lambda x, y, i: x.repeat_interleave(2, axis=1),
    "slices": lambda x, y, i: x[:, -1, 1:99] + y[1, :2, None, -3:] + x[0, 0, 0],
    "strides": lambda x, y, i: x[..., ::2] + y[:, ::-1, 1::2] + x[..., 3:0:-2],
    "assignment": lambda x, y, i: assigned(x, y),
    "joins": lambda x, y, i: paddle.concat([x, y], -1) + paddle.stack([y, x], -1).flatten(2),
    "splits": lambda x, y, i: (
        x.split([1, -1], -1)[1] * y.chunk(4, 2)[2] + paddle.subtract(*x.unbind(0))[:, :3]
    ),
    "iteration": lambda x, y, i: sum(row * len(y) for row in x),
    "pad3d": lambda x, y, i: (
        F.pad(x, [1, 2], data_format="NCL") + F.pad(y, [0, 3], data_format="NCL")
    ),
    "unstack": lambda x, y, i: paddle.concat(paddle.unstack(x, 1)),
    "flip_and_roll": lambda x, y, i: x.flip([0, 2]) + y.roll([1, -5], [1, 2]) + x.roll(5),
    "pad": lambda x, y, i: F.pad(x, [0, 0, 1, 0, 2, 1], value=0.5),
    "triangles": lambda x, y, i: x.tril(-1) + y.triu(2),
    "constants": lambda x, y, i: (
        x * paddle.to_tensor([1.0, -2.0, 3.0, 0.1])
        + paddle.eye(3, 4) * paddle.full_like(y, 2.5)
        + paddle.arange(0.5, 2.5, 0.5) * paddle.arange(7, -1, -2).astype("float32")
        + paddle.assign(np.arange(4, dtype="int32")).astype("float32") * y.clone()
    ),
    "shape_tensor": lambda x, y, i: by_shape_tensor(x) / x.numel().astype("float32"),
}

REDUCTIONS = {
    "sums": lambda x, y, i: x.sum(1, keepdim=True) + y.mean([0, -1], keepdim=True) + x.sum(),
    "counts": lambda x, y, i: x * (y > 0).sum(-1, keepdim=True).astype("float32"),
    "max": lambda x, y, i: edges(x).max(-1) + edges(y).min(2),
    "amax": lambda x, y, i: edges(x).amax(-1) + edges(y).amin(2),
    "prod": lambda x, y, i: x.prod(1),
    "any_and_all": lambda x, y, i: x[..., 0] * ((y > 1).any(-1) | (y > -1).all(2)).astype(x.dtype),
    "logsumexp": lambda x, y, i: (x * 50).logsumexp(-1) + y.logsumexp(),
    "cumsum": lambda x, y, i: x.cumsum(1) + y.cumsum().reshape([2, 3, 4]),
    "moments": lambda x, y, i: x.var(-1) + y.std(2, unbiased=False),
    "norms": lambda x, y, i: F.normalize(x, axis=-1) + y.norm(p=1, axis=1, keepdim=True) + x.norm(),
    "argmax": lambda x, y, i: x[..., 0] * (edges(x).argmax(-1) - y.argmin(2)).astype("float32"),
    "topk": lambda x, y, i: x.topk(2)[0] * y.detach().topk(2, largest=False)[1].astype("float32"),
}

LAYERS = {
    "matmul": lambda x, y, i: paddle.matmul(x, y, transpose_y=True) @ x @ y[0].T,
    "transposed": lambda x, y, i: paddle.matmul(x[0], y, transpose_x=True),
    "vectors": lambda x, y, i: x @ y[0, 0] + (y[0, 1] @ x.transpose([0, 2, 1])) + x[0, 0] @ y[1, 1],
    "linear_v2": lambda x, y, i: paddle._C_ops.linear_v2(x, rows(y)[:4], y[1, 2], False),
    "index_sample": lambda x, y, i: paddle.index_sample(x[:, 0], i),
    "addmm": lambda x, y, i: paddle.addmm(x[1, :, :3], x[0], y[0].T, beta=0.5, alpha=2.0),
    "dot": lambda x, y, i: paddle.dot(x[0], y[1]),
    "bmm": lambda x, y, i: paddle.bmm(x, y.transpose([0, 2, 1])),
    "einsum": lambda x, y, i: paddle.einsum("bthd,bshd->bhts", heads(x), heads(y)),
    "einsum_sums": lambda x, y, i: (
        paddle.einsum("abc,dc->da", x, y[0]) + paddle.einsum("abc->a", y)
    ),
    "layer_norm": lambda x, y, i: F.layer_norm(x, 4, y[0, 0], y[0, 1]) + F.layer_norm(y, [3, 4]),
    "embedding": lambda x, y, i: F.embedding(i, rows(x)) + F.embedding(i, rows(y), padding_idx=1),
    "one_hot": lambda x, y, i: x * F.one_hot(i, 4),
    "gather": lambda x, y, i: paddle.gather(x, i[0], axis=2) + y.index_select(i[1], axis=-1),
    "take_along_axis": lambda x, y, i: x.take_along_axis(i.unsqueeze(-1) - 2, -1),
    "gather_nd": lambda x, y, i: paddle.gather_nd(x, paddle.stack([i % 2, i % 3], -1)),
    "indexing": lambda x, y, i: rows(x)[i] + rows(y)[paddle.arange(6), i.flatten()].sum(),
    "attention": lambda x, y, i: attend(x, y) + attend(y, x, is_causal=True),
    "attention_mask": lambda x, y, i: attend(x, y, attn_mask=lower(3, "bool")),
    "idle_dropout": lambda x, y, i: F.dropout(x, 0.25, training=False, mode="downscale_in_infer"),
}

LOSSES = {
    "cross_entropy": lambda x, y, i: F.cross_entropy(x, i),
    "ignore_index": lambda x, y, i: F.cross_entropy(x, i, ignore_index=1),
    "negative_ignore_index": lambda x, y, i: F.cross_entropy(x, i - 1, ignore_index=-1),
    "class_weights": lambda x, y, i: F.cross_entropy(x, i, positive(y[0, 0]).detach(), 2),
    "class_axis": lambda x, y, i: F.cross_entropy(
        x.transpose([0, 2, 1]), i, None, -100, "none", axis=1
    ),
    "soft_labels": lambda x, y, i: F.cross_entropy(x, F.softmax(y).detach(), soft_label=True),
    "probabilities": lambda x, y, i: F.cross_entropy(F.softmax(x), i, None, 1, use_softmax=False),
    "smoothing": lambda x, y, i: F.cross_entropy(x, i, label_smoothing=0.1),
    "nll": lambda x, y, i: F.nll_loss(rows(x), i.flatten(), ignore_index=1),
    "weighted_nll": lambda x, y, i: F.nll_loss(rows(x), i.flatten(), positive(y[0, 0]).detach()),
    "mse": lambda x, y, i: F.mse_loss(x, y) + F.l1_loss(x, y, "sum"),
    "smooth_l1": lambda x, y, i: F.smooth_l1_loss(x, y, delta=0.7),
    "bce": lambda x, y, i: F.binary_cross_entropy(F.sigmoid(x), F.sigmoid(y)),
    "bce_with_logits": lambda x, y, i: F.binary_cross_entropy_with_logits(
        edges(x), F.sigmoid(y), pos_weight=positive(y[0, 0]).detach()
    ),
    "log_loss": lambda x, y, i: F.log_loss(
        F.sigmoid(x).reshape([-1, 1]), F.sigmoid(y).reshape([-1, 1])
    ),
    "kl_div": lambda x, y, i: F.kl_div(F.log_softmax(x), F.relu(y), "batchmean"),
    "kl_div_of_logs": lambda x, y, i: F.kl_div(x, y, "none", log_target=True),
    "cosine": lambda x, y, i: F.cosine_similarity(x, y, axis=-1),
}

GROUPS = {
    "arithmetic": ARITHMETIC,
    "activations": ACTIVATIONS,
    "shapes": SHAPES,
    "reductions": REDUCTIONS,
    "layers": LAYERS,
    "losses": LOSSES,
}
