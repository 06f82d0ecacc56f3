"""The encoder in PyTorch. `fastvc.content` runs the same arithmetic on kernels."""

import numpy as np
import torch
from corpus import N_SHAPES, N_UNITS
from scipy.signal import lfilter
from torch import nn
from torch.nn import functional

from fastvc.content.encoder import N_CONTENT
from fastvc.kernels.network import encoder as kernels
from fastvc.kernels.network.decoder import N_MASKS

WIDTH, HIDDEN, TAPS = 256, 512, 5
DILATIONS = 1, 1, 2, 1, 3, 1, 2
# For each 10 ms: shapes, masks, level, log F0, and the log odds of voicing and of speech.
N_DETAILS = N_SHAPES + N_MASKS + 4


def inputs_of(powers, is_causal):
    """From (clips, frames, bands): four frames less the running mean, then that mean's shape."""
    logs, weights = np.log(powers), np.sqrt(powers.sum(2, keepdims=True))
    values = np.concatenate([logs * weights, weights], 2)
    taps = np.float32([1]), np.float32([1, -kernels.KEEP])
    sums = lfilter(*taps, values, 1)
    if not is_causal:
        sums += lfilter(*taps, values[:, ::-1], 1)[:, ::-1] - values
    means = sums[..., :-1] / sums[..., -1:]
    units = ((logs - means) / kernels.NATS_PER_UNIT).clip(-kernels.MOST_UNITS, kernels.MOST_UNITS)
    frames = np.pad(units, ((0, 0), (2, 0), (0, 0)))
    shapes = (means - means.mean(2, keepdims=True))[:, 1::2] / kernels.MEAN_NATS_PER_UNIT
    rows = shapes.shape[1]
    return np.concatenate([*(frames[:, k::2][:, :rows] for k in range(4)), shapes], 2)


def _normalised(x):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + kernels.NORM_FLOOR)


class Block(nn.Module):
    """Files and streams share all but the taps over time, which for streams look only back."""

    def __init__(self, dilation):
        super().__init__()
        self.dilation = dilation
        taps = 0.25 * torch.randn(2, TAPS, WIDTH)
        taps[0, TAPS // 2] += 0.7
        taps[1, -1] += 0.7
        self.taps = nn.Parameter(taps)
        self.up, self.down = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, WIDTH)

    def forward(self, x, is_causal):
        reach, rows = (TAPS - 1) * self.dilation, x.shape[1]
        past = reach if is_causal else reach // 2
        padded, taps = functional.pad(x, (0, 0, past, reach - past)), self.taps[int(is_causal)]
        mixed = sum(padded[:, k * self.dilation :][:, :rows] * taps[k] for k in range(TAPS))
        hidden = self.up(_normalised(mixed))
        return x + self.down((hidden + hidden.abs()) / 2)  # a ReLU, in a form that compiles well


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(kernels.N_INPUTS, WIDTH)
        self.blocks = nn.ModuleList(map(Block, DILATIONS))
        self.head = nn.Linear(WIDTH, N_CONTENT + 2 * N_DETAILS)
        self.units = nn.Linear(N_CONTENT, N_UNITS)  # for training only

    def forward(self, inputs, is_causal):
        x = self.stem(inputs).float()
        for block in self.blocks:
            x = block(x, is_causal)
        out = self.head(_normalised(x))
        return out[..., :N_CONTENT], out[..., N_CONTENT:].reshape(len(x), -1, N_DETAILS)
