"""Write a checkpoint as the package's weights, in 8 bits.

    python recipes/encoder/export.py CHECKPOINT

Converters are trained on an encoder's features, so released weights must never change: raise
`fastvc.content.encoder.VERSION` first, which gives the new ones a file of their own.
"""

import sys

import numpy as np
import torch
from corpus import N_SHAPES
from network import DILATIONS, N_DETAILS, Encoder

from fastvc.content.encoder import N_CONTENT, VERSION, weights_file
from fastvc.content.layers import quantised


@torch.no_grad()
def arrays_of(encoder):
    # The shapes only help the encoder to learn: a decoder that reads them sounds like the source.
    cues = N_CONTENT + np.arange(2 * N_DETAILS).reshape(2, -1)[:, N_SHAPES:]
    columns = {"head": np.r_[:N_CONTENT, cues.ravel()]}
    groups = {
        "stem": [encoder.stem],
        "ups": [block.up for block in encoder.blocks],
        "downs": [block.down for block in encoder.blocks],
        "head": [encoder.head],
    }
    arrays = {"taps": np.stack([block.taps for block in encoder.blocks], 1), "dilations": DILATIONS}
    for name, layers in groups.items():
        kept = columns.get(name, slice(None))
        steps, scales = quantised(np.stack([layer.weight[kept].T for layer in layers]))
        biases = np.stack([layer.bias[kept] for layer in layers])
        arrays |= {f"{name}_steps": steps, f"{name}_scales": scales, f"{name}_biases": biases}
    return arrays


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    encoder = Encoder()
    encoder.load_state_dict(torch.load(sys.argv[1])[1])
    np.savez(weights_file(VERSION), **arrays_of(encoder))
