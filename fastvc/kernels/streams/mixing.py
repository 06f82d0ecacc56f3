"""Mixing a stream's channels, sample by sample, so that the split into blocks changes nothing."""

from fastvc.arrays import Float32, Float64
from fastvc.audio import INVERTED_BELOW, POLARITY_MEMORY_SAMPLES, UPRIGHT_ABOVE
from fastvc.kernels.jit import brief_kernel

STATE_SIZE = 6
_MIX_OFFSET, _OFFSET, _PRODUCT, _MIX_ENERGY, _ENERGY, _IS_INVERTED = range(STATE_SIZE)
_KEPT = 1 - 1 / POLARITY_MEMORY_SAMPLES
_OFFSET_STEP = 1 / 256
_TINY = 1e-30  # keeps silence out of denormals


@brief_kernel
def add_channel(states: Float64, mix: Float32, channel: Float32, number: int) -> None:
    """The causal form of `audio.Polarity`. Each channel has a row of `states`, zeros at first."""
    state = states[number]
    mix_offset, offset, product = state[_MIX_OFFSET], state[_OFFSET], state[_PRODUCT]
    mix_energy, energy, is_inverted = state[_MIX_ENERGY], state[_ENERGY], state[_IS_INVERTED] > 0
    for i in range(mix.size):
        one, other = mix[i] - mix_offset, channel[i] - offset
        mix_offset += _OFFSET_STEP * one + _TINY
        offset += _OFFSET_STEP * other + _TINY
        product = _KEPT * product + one * other
        mix_energy = _KEPT * mix_energy + one * one
        energy = _KEPT * energy + other * other
        limit = UPRIGHT_ABOVE if is_inverted else INVERTED_BELOW
        is_inverted = product < 0 and product * product > limit * limit * mix_energy * energy
        mix[i] += -channel[i] if is_inverted else channel[i]
    state[_MIX_OFFSET], state[_OFFSET], state[_PRODUCT] = mix_offset, offset, product
    state[_MIX_ENERGY], state[_ENERGY], state[_IS_INVERTED] = (
        mix_energy,
        energy,
        1.0 if is_inverted else 0.0,
    )
