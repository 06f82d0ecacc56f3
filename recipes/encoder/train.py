"""Train the content encoder. Running it again goes on from the checkpoint."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from corpus import N_SHAPES, load_clips
from examples import Scenes
from network import Encoder, inputs_of
from torch.nn import functional

import fastvc
from fastvc.content.encoder import LEVEL_UNIT_DB, USUAL_PITCH_HZ
from fastvc.io.listing import find_audio
from fastvc.kernels.network.decoder import N_MASKS

CLIPS_PER_STEP = 24
CAUSAL_EVERY = 6
HELD_OUT_CLIPS = 100
REPORT_STEPS = 250
WEIGHTS = {
    "content": 1.0, "units": 0.1, "shapes": 0.5, "masks": 3.0,
    "level": 0.5, "pitch": 0.3, "voicing": 0.3, "speech": 0.3,
}  # fmt: skip


def _mean(errors, weights):
    return (errors * weights).sum() / (weights.sum() + 1)


def losses_of(encoder, batch, is_causal):
    with torch.autocast("cpu", torch.bfloat16):
        content, details = encoder(batch["inputs"], is_causal)
        units = encoder.units(content).float()
    shapes, masks, rest = details.float().split([N_SHAPES, N_MASKS, 4], -1)
    level, pitch, voicing, speech = rest.unbind(-1)
    is_voice, is_voiced = batch["is_voice"].float(), (batch["f0_hz"] > 0).float()
    # What the teacher makes of a pause is of no use to a decoder.
    heed = is_voice * (0.1 + 0.9 * ((batch["level_db"] + 45) / 15).clamp(0, 1))
    surprise = functional.cross_entropy(
        units.flatten(0, 1), batch["units"][:, ::2].flatten(), reduction="none"
    )
    odds = functional.binary_cross_entropy_with_logits
    return {
        "content": _mean((content - batch["content"][:, ::2]).square().mean(-1), heed[:, ::2]),
        "units": _mean(surprise, heed[:, ::2].flatten()),
        "shapes": _mean((shapes - batch["shapes"]).square().mean(-1), heed),
        "masks": _mean((masks.sigmoid() - batch["masks"]).square().mean(-1), is_voice),
        "level": _mean((level - (batch["level_db"] / LEVEL_UNIT_DB + 1)).abs(), 0.2 + is_voice),
        "pitch": _mean(
            (pitch - (batch["f0_hz"].clamp(min=1) / USUAL_PITCH_HZ).log2()).abs(), is_voiced
        ),
        "voicing": _mean(odds(voicing, is_voiced, reduction="none"), is_voice),
        "speech": odds(speech, batch["is_speech"].float()),
    }


def draw(scenes, count, is_causal):
    batch = scenes.batch(count)
    batch["inputs"] = inputs_of(batch.pop("powers"), is_causal)
    return {name: torch.from_numpy(values) for name, values in batch.items()}


def joined_audio(folder):
    return np.concatenate([fastvc.read_audio(e.path, rate=16_000)[0] for e in find_audio(folder)])


def optimisers_of(encoder):
    """Muon for the blocks' matrices, and Adam for the rest."""
    matrices = [layer.weight for block in encoder.blocks for layer in (block.up, block.down)]
    others = [p for p in encoder.parameters() if not any(p is matrix for matrix in matrices)]
    return [
        torch.optim.Muon(matrices, weight_decay=0.08, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def main(store, music, noises, checkpoint, steps, rate, room_share, without):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    encoder, first = Encoder(), 0
    optimisers = optimisers_of(encoder)
    if checkpoint.exists():
        first, *states = torch.load(checkpoint)
        for part, state in zip([encoder, *optimisers], states, strict=True):
            part.load_state_dict(state)
    clips, sounds = load_clips(store), (joined_audio(music), joined_audio(noises))
    held_out = draw(
        Scenes(clips[:HELD_OUT_CLIPS], *sounds, np.random.default_rng(0), 0.5), 96, False
    )
    scenes = Scenes(clips[HELD_OUT_CLIPS:], *sounds, np.random.default_rng(first + 1), room_share)
    compiled, started = torch.compile(losses_of, dynamic=False), time.monotonic()
    for step in range(first + 1, steps + 1):
        is_causal = step % CAUSAL_EVERY == 0
        losses = compiled(encoder, draw(scenes, CLIPS_PER_STEP, is_causal), is_causal)
        sum(
            WEIGHTS[name] * (name not in without) * loss for name, loss in losses.items()
        ).backward()
        torch.nn.utils.clip_grad_norm_(encoder.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 50, 1, 1.6 * (1.01 - step / steps))
            optimiser.step()
            optimiser.zero_grad()
        if step % REPORT_STEPS == 0 or step == steps:
            states = [part.state_dict() for part in (encoder, *optimisers)]
            torch.save([step, *states], checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            with torch.no_grad():
                held = losses_of(encoder, held_out, False)
            report = " ".join(f"{name} {loss:.3f}" for name, loss in held.items())
            print(f"step {step}, {time.monotonic() - started:.0f} s: {report}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="the folder that label.py filled")
    parser.add_argument("music", type=Path, help="the folder that music.py filled")
    parser.add_argument("noises", type=Path, help="a folder of everyday noise")
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--steps", type=int, default=16_500)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--room-share", type=float, default=0.65)
    parser.add_argument("--without", nargs="*", default=[], choices=WEIGHTS, help="losses to omit")
    main(**vars(parser.parse_args()))
