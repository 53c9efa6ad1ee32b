"""The cases of lowering_cases.py for convolution, pooling and batch norm."""

import math

import torch
import torch.nn.functional as F

_generator = torch.Generator().manual_seed(1)


def _normal(*shape):
    return torch.randn(shape, generator=_generator)


def _quarters(*shape):
    """Sums of their products are exact in any order, and a window of them has ties."""
    return torch.randint(-3, 4, shape, generator=_generator) / 4


OPERANDS = {
    "signal": _quarters(2, 4, 7),
    "image": _quarters(2, 4, 5, 6),
    "volume": _quarters(1, 2, 3, 4, 3),
    "filters": _quarters(4, 4, 3, 3),
    "noise": _normal(2, 4, 2, 3),
    "gains": _normal(4),
    "shifts": _normal(4),
}


def with_statistics(norm, x, gains, shifts, training):
    mean, variance = shifts.detach().clone(), gains.detach().exp()
    return norm(x, mean, variance, gains, shifts, training, 0.3).sin(), mean, variance


def special_maxima(image):
    """Windows with several NaNs, and with nothing but minus infinity."""
    spoiled = image + torch.where(image == 0.5, math.nan, torch.where(image < 0.5, -math.inf, 0))
    return small(*F.max_pool2d(spoiled, (2, 3), 1, 1, return_indices=True))


def small(*results):
    """The loss weighs each element by its number, which would make the gradients large."""
    return tuple(result / 64 if result.is_floating_point() else result for result in results)


# fmt: off
CASES = {
    "convolution": {
        "plain": lambda image, filters, shifts: small(
            F.conv2d(image, filters, shifts, padding=1), F.conv2d(image[0], filters[:3])),
        "placed": lambda image, filters: small(
            F.conv2d(image, filters, stride=(2, 3), padding=(3, 1), dilation=(2, 1)),
            F.conv2d(image, filters[..., :1, :1], stride=2)),
        "same": lambda image, filters: small(
            F.conv2d(image, filters[..., :2], padding="same", dilation=(1, 2)),
            F.conv2d(image, filters, padding="valid")),
        "groups": lambda image, filters, shifts: small(
            F.conv2d(image, filters[:, :2], shifts, groups=2),
            F.conv2d(image, filters[:, :1], shifts, padding=1, groups=4),
            F.conv2d(image[:, :2], filters[:, :1], stride=2, groups=2)),
        "other ranks": lambda signal, volume, filters: small(
            F.conv1d(signal, filters[..., 0], stride=2, padding=2),
            F.conv3d(volume, filters[:2].view(2, 2, 2, 3, 3), padding=(0, 1, 1))),
        "transposed": lambda image, signal, filters, shifts: small(
            F.conv_transpose2d(image, filters[:, :2], shifts, 2, 1, (1, 0), groups=2),
            F.conv_transpose1d(signal, filters[..., 0], output_padding=1, dilation=2)),
        "padding modes": lambda signal, image, volume: small(
            *(F.pad(image, (2, 1, 1, 3), mode) for mode in ("reflect", "replicate", "circular")),
            F.pad(signal, (-1, 3), "reflect"), F.pad(signal, (2, -1), "replicate"),
            *(F.pad(volume, (1, 0, 0, 1, 1, 1), mode) for mode in ("reflect", "replicate"))),
    },
    "pooling": {
        "max": lambda image: small(
            F.max_pool2d(image, 2), F.max_pool2d(image[0], (3, 2), 1, (1, 0), dilation=(1, 2)),
            *F.max_pool2d(image, 3, 2, 1, ceil_mode=True, return_indices=True)),
        "max of other ranks": lambda signal, volume: small(
            F.max_pool1d(signal, 2, 3, ceil_mode=True), F.max_pool3d(volume, 2),
            *F.max_pool3d(volume, 2, 1, return_indices=True)),
        "special values": special_maxima,
        "average": lambda image: small(
            F.avg_pool2d(image, 2), F.avg_pool2d(image, 3, 2, 1, ceil_mode=True),
            F.avg_pool2d(image, 3, 1, 1, count_include_pad=False),
            F.avg_pool2d(image, (2, 3), 2, ceil_mode=True, divisor_override=5)),
        "average of other ranks": lambda signal, volume: small(
            F.avg_pool1d(signal, 4, 2, 2, True, False), F.avg_pool3d(volume, 2, 1)),
        "adaptive average": lambda signal, image, volume: small(
            F.adaptive_avg_pool2d(image, 1), F.adaptive_avg_pool2d(image, (3, 2)),
            F.adaptive_avg_pool1d(signal, 9), F.adaptive_avg_pool3d(volume, (None, 2, 1))),
        "adaptive max": lambda image, volume: small(
            *F.adaptive_max_pool2d(image, (3, 4), return_indices=True),
            F.adaptive_max_pool2d(image, 1), F.adaptive_max_pool3d(volume, (1, 2, 3))),
    },
    "batch norm": {
        "train mode": lambda noise, gains, shifts: small(
            *with_statistics(F.batch_norm, noise, gains, shifts, True)),
        "eval mode": lambda noise, gains, shifts: small(
            *with_statistics(F.batch_norm, noise, gains, shifts, False)),
        "bare": lambda noise: small(
            F.batch_norm(noise.view(8, 6), None, None, training=True).sin()),
        "instances": lambda noise, gains, shifts: small(
            *with_statistics(F.instance_norm, noise, gains, shifts, True),
            *with_statistics(F.instance_norm, noise, gains, shifts, False)),
    },
}
# fmt: on
