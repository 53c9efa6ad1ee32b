"""Small functions that between them use every lowering. Their parameters name the operands."""

import math

import torch
import torch.nn.functional as F
import vision_cases

aten = torch.ops.aten
_generator = torch.Generator().manual_seed(0)


def _normal(*shape):
    return torch.randn(shape, generator=_generator)


OPERANDS = {
    "x": _normal(3, 4),
    "y": _normal(3, 4),
    "row": _normal(4),
    "bias": _normal(4),
    "column": _normal(3, 1),
    "square": _normal(4, 4),
    "scalar": torch.tensor(0.7),
    "cube": _normal(2, 3, 4),
    "q": _normal(2, 4, 3, 8),
    "k": _normal(2, 4, 5, 8),
    "v": _normal(2, 4, 5, 6),
    "scores": _normal(3, 5),
    "positive": _normal(3, 4).abs() + 0.2,
    "unit": _normal(3, 4).sigmoid(),
    "certain": torch.tensor([0.0, 1.0, 0.0, 0.3]),
    "kinks": torch.tensor([-30.0, -3, -1, -0.5, 0, 0, 0.5, 1, 1.5, 2.5, 3, 6, 100]),
    "wide": _normal(3, 4).double(),
    "ints": torch.tensor([[3, -7, 0, 5], [-1, 2, 9, -4], [6, 6, -8, 1]]),
    "small": torch.tensor([2, -3, 5, 1], dtype=torch.int32),
    "octets": torch.tensor([0, 3, 130, 255], dtype=torch.uint8),
    "mask": torch.tensor([[1, 0, 1, 1], [0, 0, 0, 0], [1, 1, 0, 1]]).bool(),
    "flags": torch.tensor([True, False, True, False]),
    "labels": torch.tensor([1, -100, 3]),
    "grid": torch.tensor([[0, 2, -100, 1], [2, 2, 0, -100]]),
    "rows": torch.tensor([2, 0, 2]),
    "places": torch.tensor([[3, 0], [1, 2], [0, 3]]),
    **vision_cases.OPERANDS,
}
SPECIAL = [1.0, math.nan, math.inf, -math.inf]


def written(tensor, key, value):
    tensor = tensor.clone()
    tensor[key] = value
    return tensor


# fmt: off
CASES = {
    "unary": {
        "signs": lambda kinks, ints: (-kinks, kinks.abs(), kinks.sign(), ints.abs(), ints.sign()),
        "roots": lambda positive: (positive.sqrt(), positive.rsqrt(), positive.reciprocal()),
        "exponentials": lambda x: (x.exp(), x.expm1(), x.tanh(), x.erf(), x.sin(), x.cos()),
        "logarithms": lambda positive: (
            positive.log(), positive.log1p(), positive.log2(), positive.log10()),
        "angles": lambda x, y, unit, kinks: (
            kinks.atan2(kinks * 2),
            unit.tan(), x.atan(), x.atan2(y), (unit - 0.5).asin(), (unit - 0.5).acos()),
        "hyperbolic": lambda x, unit: (x.sinh(), x.cosh(), unit.atanh(), x.exp2()),
        "odds": lambda unit, kinks: (unit.logit(), unit.logit(0.3), kinks.logaddexp(-kinks)),
        "rounding": lambda kinks, ints: (
            kinks.floor(), kinks.ceil(), kinks.trunc(), kinks.round(), ints.floor()),
        "of integers": lambda small: (small.exp(), small.sigmoid(), small.relu(), small.square()),
    },
    "binary": {
        "sums": lambda x, row, column: (
            x + row, torch.add(x, column, alpha=2), x - 1, 1 - x, torch.sub(row, column, alpha=3)),
        "products": lambda x, positive, scalar: (x * scalar, x / positive, 2 / positive, x * 1e-7),
        "powers": lambda x, positive, small: (
            x**2, x**3, positive**x, 2**x, positive**-0.5, small**3),
        "extremes": lambda x, y, kinks: (x.maximum(y), torch.min(x, y), kinks.maximum(-kinks)),
        "remainders": lambda x, positive: (x % 0.7, x.fmod(positive), x % -positive),
        "floors": lambda x, ints, small: (
            x.detach() // 0.3, ints // small, ints % small, ints.fmod(small),
            ints.div(small, rounding_mode="trunc"), x.div(0.3, rounding_mode="trunc"),
            ints.div(4, rounding_mode="floor")),
        "clamps": lambda kinks, x, row: (
            kinks.clamp(-1, 3), kinks.clamp_min(0), kinks.clamp_max(1), x.clamp(min=row)),
        "clamps at equal and crossed bounds": lambda kinks: (
            kinks.clamp(kinks.flip(0), kinks.flip(0).abs()), kinks.clamp(kinks + 1, 2 * kinks + 1),
            kinks.clamp(kinks.abs(), -kinks.abs()), kinks.clamp(kinks * 2, kinks)),
        "clamps at tensors": lambda kinks: (
            kinks.clamp(min=kinks.flip(0)), kinks.clamp_max(kinks.abs()),
            kinks.clamp(-kinks.abs(), kinks.abs() + 1), kinks.clamp(kinks * 2, kinks.abs() * 3)),
        "fused": lambda x, y, positive, unit: (
            x.lerp(y, 0.8), x.lerp(y, unit), x.addcmul(y, unit, value=2), x.addcdiv(y, positive)),
        "xlogy": lambda unit, positive: unit.xlogy(positive),
    },
    "types": {
        "promotion": lambda x, wide, ints, small, mask, scalar: (
            x + wide, ints * 0.5, ints / small, small + ints, x * mask, mask + 1,
            x * scalar.double(),
            ints * scalar, small * torch.tensor(3)),
        "casts": lambda x, ints: (
            x.double(), (x * 3).long(), ints.bool(), ints.type_as(x), ints.char()),
        "narrow floats": lambda x: (x.detach().bfloat16() * 0.1, x.detach().half() + 2),
        "booleans": lambda mask, flags: (
            mask + flags, mask * flags, mask.maximum(flags), mask.sum(), mask.cumsum(1)),
        "bytes": lambda octets: (
            octets.long(), octets / 255, octets + 200, octets * octets, ~octets, octets > 100,
            -octets),
        "constants": lambda row: (
            row * torch.tensor([0.1, 1e-30, 3e38 / 1e30, -2.0]), torch.tensor(SPECIAL),
            torch.tensor([True, False, True]), torch.tensor([2**62, -5]), torch.tensor(-math.inf),
            torch.tensor(math.nan, dtype=torch.float64), torch.tensor([]), torch.tensor(1 / 3)),
    },
    "logic": {
        "comparisons": lambda x, row, ints: (
            x < row, x <= 0, ints > 0.5, ints >= 2, ints == 6, ints != x),
        "bits": lambda ints, small, mask, flags: (
            ints & small, ints | 8, ints ^ small, ~ints, mask & flags, mask | flags, ~mask),
        "truth": lambda ints, flags: (
            ints.logical_and(flags), ints.logical_or(flags), ints.logical_xor(flags),
            ints.logical_not()),
        "special values": lambda row: (
            (special := row.detach() * torch.tensor(SPECIAL)).isnan(), special.isinf(),
            special.isfinite(), special.nan_to_num(), special.nan_to_num(1, 2, 3),
            row.nan_to_num()),
        "choices": lambda x, row, mask, scalar: (
            torch.where(mask, x, row), torch.where(mask, x, 0), torch.where(mask, 1, 2.5),
            x.masked_fill(mask, -1e9), x.masked_fill(mask, scalar)),
        "triangles": lambda cube, mask: (cube.triu(), cube.tril(-1), mask.triu(2)),
    },
    "activations": {
        "named": lambda kinks: (
            kinks.relu(), kinks.sigmoid(), F.silu(kinks), F.gelu(kinks),
            F.gelu(kinks, approximate="tanh")),
        "softmaxes": lambda cube, scalar: (
            cube.softmax(-1), cube.softmax(1, torch.float64), cube.log_softmax(0),
            F.softmin(cube, 2),
            scalar.softmax(0)),
        "leaky": lambda kinks, x, row: (F.leaky_relu(kinks, 0.2), F.prelu(x, row)),
        "exponential": lambda kinks: (F.elu(kinks, 0.5), F.selu(kinks), F.celu(kinks, 2.0)),
        "soft": lambda kinks: (
            F.softplus(kinks), F.softplus(kinks, 2, 5), F.logsigmoid(kinks), F.mish(kinks),
            F.softsign(kinks), F.tanhshrink(kinks)),
        "hard": lambda kinks: (
            F.hardtanh(kinks), F.relu6(kinks), F.hardsigmoid(kinks), F.hardswish(kinks),
            F.threshold(kinks, 1, -2)),
        "shrinking": lambda kinks: (F.hardshrink(kinks), F.softshrink(kinks, 1), F.rrelu(kinks)),
        "gated": lambda x: F.glu(x),
        "in place": lambda x: (F.relu(x * 2, inplace=True), F.silu(x + 1, inplace=True)),
    },
    "views": {
        "shapes": lambda cube, column: (
            cube.view(6, 4), cube.reshape(-1), cube.flatten(1), cube.unflatten(2, (2, 2)),
            column.squeeze(), column.unsqueeze(0), aten._unsafe_view(cube * 2, [24]), cube[...]),
        "orders": lambda cube, x, row: (
            cube.permute(2, 0, 1), cube.transpose(0, -1), x.t(), x.T, cube.mT, row.t(),
            cube.movedim(0, 2).contiguous()),
        "expansions": lambda column, x: (column.expand(2, -1, 5), column.expand_as(x)),
        "slices": lambda cube: (
            cube[:, 1:], cube[..., ::3], cube[-1], cube[0, -2:, 1], cube[:, 5:],
            cube.narrow(2, 1, 2)),
        "parts": lambda cube: (
            *cube.split(3, -1), *cube.split([1, 2], 1), *cube.chunk(2), cube.unbind(1)[2],
            *cube.unsafe_split(2, 2)),
        "diagonals": lambda cube, square: (
            square.diagonal(), cube.diagonal(1, 1, 2), cube.diagonal(-1)),
        "detached": lambda x: x * x.detach(),
    },
    "moves": {
        "joins": lambda x, y, column, wide: (
            torch.cat([x, column], -1), torch.cat([torch.tensor([]), x, wide]),
            torch.stack([x, y], 1), torch.stack([x], -1)),
        "pads": lambda cube, ints: (
            F.pad(cube, (1, 2)), F.pad(cube, (-1, 1, 2, -2), value=3.0),
            F.pad(ints, (0, 1), value=-100)),
        "repeats": lambda x: (x.repeat(2, 1, 3), x.repeat_interleave(2, dim=0), x.tile(2)),
        "turns": lambda cube: (cube.flip(0, -1), cube.roll(1, 2), cube.roll(-5), cube.roll(3, 1)),
        "differences": lambda x, column: (x.diff(), x.diff(dim=1, prepend=column)),
        "copies": lambda x, row: (x.clone(), torch.empty(3, 4).copy_(row), x.clone().zero_()),
        "filled": lambda x, scalar: (
            torch.zeros(2), torch.ones(2, dtype=torch.int32), torch.full((2,), 1.5), x.new_zeros(1),
            x.new_ones(2), x.new_full((2,), 3), torch.zeros_like(x), torch.ones_like(x),
            torch.full_like(x, -2), torch.empty_like(x).fill_(scalar), x.new_empty(2).fill_(4)),
        "ranges": lambda: (
            torch.arange(5), torch.arange(2, 6), torch.arange(9, 0, -4), torch.arange(0, 1, 0.3),
            torch.linspace(-1, 2, 7), torch.eye(3), torch.eye(2, 4)),
    },
    "reductions": {
        "totals": lambda cube, scalar: (
            cube.sum(), cube.sum((0, -1), keepdim=True), cube.mean(), cube.mean(1), cube.prod(2),
            scalar.sum(0), cube.sum(1, dtype=torch.float64), cube[:, :0].sum(1)),
        "extremes": lambda cube, kinks: (
            cube.amax((0, 2)), cube.amin(1), cube.max(), kinks.abs().min()),
        "positions": lambda cube, ints, mask: (
            *cube.max(1), *cube.min(-1, keepdim=True), cube.argmax(), ints.argmax(1),
            ints.argmin(0),
            *mask.max(1), torch.tensor(SPECIAL).argmin()),
        "without NaN": lambda x, mask: (
            (holes := x + torch.where(mask, 0, math.nan)).nansum(1), holes.nanmean()),
        "quantifiers": lambda mask, ints: (mask.any(), mask.any(1), mask.all(0), ints.all((0, 1))),
        "spreads": lambda cube: (
            cube.var(), cube.var(1, unbiased=False), cube.std((0, 2), keepdim=True),
            *torch.var_mean(cube, 1), *torch.std_mean(cube)),
        "norms": lambda x, kinks: (
            x.norm(), x.norm(1, 1), x.norm(3, 0), x.norm(math.inf), kinks.detach().norm(0),
            (x * 0).norm(), aten.norm(x), aten.norm(x, 2, [1])),
        "directions": lambda x, y: (F.normalize(x), F.cosine_similarity(x, y)),
        "running": lambda cube: (cube.logsumexp(1), cube.cumsum(1), cube.cumsum(-1)),
        "ranks": lambda x, ints: (
            *x.topk(2), *x.topk(1, 0, largest=False), *x.sort(descending=True),
            *ints.sort(stable=True), x.argsort(0)),
    },
    "indexing": {
        "embedding": lambda square, places: (
            F.embedding(places, square), F.embedding(places, square, padding_idx=-1)),
        "gather": lambda x, places: (
            x.gather(1, places), x.gather(-1, places[:2]), x.take_along_dim(places, 1)),
        "scatter": lambda x, y, places: (
            x.scatter(1, places, y[:, 2:]), x.scatter(1, places[:2], 9.0),
            x.scatter_add(1, places // 2, y[:, :2])),
        "by rows": lambda x, y, rows: (
            x.index_select(0, rows), x.index_select(1, rows), x.index_add(0, rows, y, alpha=2),
            x.index_copy(0, rows[:2], y[1:]), x.index_fill(1, rows, y[0, 0]),
            x.index_fill(0, -rows, 2.0)),
        "one index": lambda cube, rows, places: (
            cube[:, rows], cube[..., places - 4], cube[[1, -2]]),
        "several indices": lambda cube, rows, places: (
            cube[:, rows[:, None], places], cube[rows // 2, :, -1 - rows], cube[rows // 2, rows]),
        "puts": lambda x, cube, row, rows, places: (
            written(x, rows[:2], row), written(cube, ([0, 1], slice(None), [-1, 2]), 5.0),
            x.index_put((rows[:, None], places), row[:2], accumulate=True)),
        "masked puts": lambda x, cube, row, mask, flags: (
            written(x, mask, 0.0), written(cube, (slice(None), mask), -1.0),
            written(x, flags[:3], row)),
        "writes through views": lambda x, cube, row, scalar: (
            written(x, 1, row), written(x, (slice(None), slice(1, None, 2)), scalar),
            written(cube.mT, (0, 2), row[:3])),
        "one-hot": lambda places: F.one_hot(places, 5),
    },
    "layers": {
        "products": lambda x, square, row, cube: (
            x @ square, cube @ square, x @ row, row @ square, row @ row, cube @ cube.mT,
            x.mm(square),
            cube.bmm(cube.mT), x.mv(row), row.dot(row), x @ cube.mT),
        "with addends": lambda x, square, row, cube, column: (
            torch.addmm(row, x, square), torch.addmm(x, x, square, beta=0.5, alpha=2),
            torch.baddbmm(column, cube, cube.mT, beta=0)),
        "einsum": lambda cube, x, row: (torch.einsum("bij,kj->bki", cube, x), row.outer(row)),
        "linear": lambda cube, square, bias, row: (
            F.linear(cube, square, bias), F.linear(row, square), F.linear(cube, row)),
        "layer norm": lambda cube, row, bias, x: (
            F.layer_norm(cube, [4], row, bias), F.layer_norm(cube, [3, 4], x, eps=0.1),
            F.layer_norm(cube, [4])),
        "weight norm": lambda x, column, scalar: (
            torch._weight_norm(x, column), torch._weight_norm(x, scalar, -1)),
        "other norms": lambda cube, row, bias: (
            F.rms_norm(cube, [4], row, 1e-3), F.rms_norm(cube, [3, 4]),
            F.group_norm(cube.mT, 2, row, bias)),
    },
    "decomposed": {
        "algebra": lambda x, y, row, square, column: (
            column[:, 0].addmv(x, row), square.addr(row, row), row.vdot(row), x.dist(y),
            torch.linalg.cross(x, y, dim=0), square.trace(), square.diag(), row.diag_embed(),
            torch.block_diag(x, square), x.rot90()),
        "pointwise": lambda x: (x.deg2rad(), x.rad2deg(), x.frac(), x.sgn(), x.isposinf()),
        "searches": lambda x, row, ints, small, places: (
            x.take(places), x.select_scatter(row, 0, 1), ints.count_nonzero(1),
            torch.isin(ints, small), torch.bucketize(ints, small.sort()[0]), *x.detach().aminmax()),
        "images": lambda q: (
            F.pixel_unshuffle(F.pixel_shuffle(q, 2).flip(2), 2), F.channel_shuffle(q, 2),
            F.unfold(q, 2, padding=1)),
        "resizing": lambda cube, q: (
            F.interpolate(cube, 7), F.interpolate(cube, 3, mode="linear", align_corners=True),
            *(F.interpolate(q[:, :1], scale_factor=1.5, mode=mode)
              for mode in ("nearest", "nearest-exact", "bilinear"))),
    },
    "attention": {
        "plain": lambda q, k, v: F.scaled_dot_product_attention(q, k, v),
        "causal": lambda q, k,
            v: F.scaled_dot_product_attention(q, k, v, is_causal=True, scale=0.2),
        "boolean mask": lambda q, k, v, mask: F.scaled_dot_product_attention(
            q, k[:, :, :4], v[:, :, :4], mask),
        "learned mask": lambda q, k, v, scores: F.scaled_dot_product_attention(q, k, v, scores),
        "grouped": lambda q, k, v: F.scaled_dot_product_attention(
            q, k[:, :2], v[:, :2], enable_gqa=True),
        "shared keys": lambda q, k, v: F.scaled_dot_product_attention(q, k[:1], v[:1]),
    },
    "classification": {
        "labels": lambda x, labels: tuple(
            F.cross_entropy(x, labels, reduction=kind) for kind in ("mean", "sum", "none")),
        "weights": lambda x, labels, positive: (
            F.cross_entropy(x, labels, positive[0].detach()),
            F.cross_entropy(x, labels, positive[0].detach(), label_smoothing=0.1)),
        "smoothing": lambda x, rows: F.cross_entropy(x, rows, ignore_index=0, label_smoothing=0.2),
        "other ranks": lambda cube, grid, row, rows: (
            F.cross_entropy(cube, grid), F.cross_entropy(row, rows[0])),
        "probabilities": lambda x, unit, positive: (
            F.cross_entropy(x, unit),
            F.cross_entropy(x, unit, positive[0].detach(), label_smoothing=0.1)),
        "nll": lambda x, labels, cube, grid, positive: (
            F.nll_loss(x, labels), F.nll_loss(x, labels, positive[0].detach()),
            F.nll_loss(cube, grid, reduction="none")),
    },
    "other losses": {
        "regression": lambda x, y: (
            F.mse_loss(x, y), F.mse_loss(x, y, reduction="sum"), F.l1_loss(x, y),
            F.smooth_l1_loss(x, y, beta=0.5), F.huber_loss(x, y, reduction="none", delta=1.5)),
        "binary": lambda unit, positive, row: (
            F.binary_cross_entropy(unit, positive.tanh(), row.detach().abs())),
        "saturated": lambda certain: F.binary_cross_entropy(certain, torch.tensor([0, 1, 1, 0.5])),
        "logits": lambda x, unit, positive, kinks: (
            F.binary_cross_entropy_with_logits(kinks, torch.full((13,), 0.25)),
            F.binary_cross_entropy_with_logits(
                x, unit, positive.detach(), pos_weight=positive[0].detach())),
        "divergence": lambda x, y, unit, mask: (
            F.kl_div(x, unit.detach() * mask, reduction="batchmean"),
            F.kl_div(x, y, reduction="sum", log_target=True)),
        "margins": lambda x, y, unit, row, bias, small: (
            F.margin_ranking_loss(row, bias, small.sign()), F.triplet_margin_loss(x, y, unit),
            F.cosine_embedding_loss(x, y, small[:3].sign())),
        "hinges": lambda x, row, ints, rows, positive: (
            F.soft_margin_loss(x, ints.sign().float()), F.hinge_embedding_loss(x, ints.sign()),
            F.multi_margin_loss(x, rows), F.multi_margin_loss(row, rows[0]),
            F.multi_margin_loss(x, rows, 2, 0.5, positive[0].detach(), reduction="sum")),
        "several labels": lambda x, row, mask: (
            F.multilabel_soft_margin_loss(x, mask.float()),
            F.multilabel_margin_loss(row, torch.tensor([3, 0, -1, 1])),
            F.multilabel_margin_loss(
                x, torch.tensor([[2, 2, 0, -1], [-1, 0, 0, 0], [1, 0, 3, 2]]), reduction="none")),
        "likelihoods": lambda x, y, positive: (
            F.poisson_nll_loss(x, positive.detach() * 2, full=True),
            F.poisson_nll_loss(positive, y.abs(), log_input=False),
            F.gaussian_nll_loss(x, y, positive, eps=0.6), F.gaussian_nll_loss(x, y, 2.0),
            F.gaussian_nll_loss(x, y, positive[:, 0], full=True, reduction="none")),
    },
    **vision_cases.CASES,
}
# fmt: on

# Each draws from a distribution whose mean and variance follow.
RANDOM_CASES = {
    "dropout": (lambda ones: F.dropout(ones, 0.2), 1, 0.25),
    "dropout of all": (lambda ones: F.dropout(ones, 1.0), 0, 0),
    "dropout of channels": (lambda ones: F.dropout1d(ones.view(200, -1, 2), 0.5), 1, 1),
    "rand": (lambda ones: torch.rand(ones.shape), 0.5, 1 / 12),
    "rand_like": (lambda ones: torch.rand_like(ones), 0.5, 1 / 12),
    "uniform_": (lambda ones: torch.empty_like(ones).uniform_(-1, 2), 0.5, 0.75),
    "randn": (lambda ones: torch.randn(ones.shape), 0, 1),
    "randn_like": (lambda ones: torch.randn_like(ones), 0, 1),
    "normal_": (lambda ones: torch.empty_like(ones).normal_(2, 0.5), 2, 0.25),
    "exponential_": (lambda ones: torch.empty_like(ones).exponential_(2), 0.5, 0.25),
    "randint": (lambda ones: torch.randint(3, ones.shape).float(), 1, 2 / 3),
    "randint from": (lambda ones: torch.randint(-1, 1, ones.shape).float(), -0.5, 0.25),
    "randint_like": (lambda ones: torch.randint_like(ones, 2), 0.5, 0.25),
    "randint_like from": (lambda ones: torch.randint_like(ones, 5, 7), 5.5, 0.25),
    "rrelu": (lambda ones: F.rrelu(-ones, 0, 1, training=True), -0.5, 1 / 12),
    "alpha dropout": (lambda ones: F.alpha_dropout(torch.randn_like(ones), 0.2, True), 0, 1),
    "gumbel": (
        lambda ones: F.gumbel_softmax(ones.expand(4, -1), hard=True, dim=0)[0],
        0.25,
        3 / 16,
    ),
    "bernoulli": (lambda ones: (ones.detach() * 0.3).bernoulli(), 0.3, 0.21),
    "bernoulli_": (lambda ones: torch.empty_like(ones).bernoulli_(0.9), 0.9, 0.09),
}
