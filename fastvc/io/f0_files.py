"""F0 files: Praat's PitchTier, the `.lf0` of HTS and SPTK, NumPy's `.npy`, and CSV."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32
from fastvc.audio import FRAME_RATE, as_f0
from fastvc.errors import InputError, check_number, naming
from fastvc.io.atomic import PathLike, replacing
from fastvc.io.f0_points import MAX_DURATION_S, parse_pitch_tier
from fastvc.io.f0_tables import parse_table
from fastvc.io.text_files import read_bytes, read_text

_LF0_UNVOICED = -1e10


def _read_pitch_tier(path: PathLike, duration_s: float) -> Float32:
    text = read_text(path)
    with naming(path):
        # Praat's headerless spreadsheet file has the same suffix, and is a plain table.
        parse = parse_table if text[:1].isdigit() else parse_pitch_tier
        return parse(text).on_grid(duration_s)


def _read_csv(path: PathLike, duration_s: float) -> Float32:
    text = read_text(path)
    with naming(path):
        return parse_table(text).on_grid(duration_s)


def _read_lf0(path: PathLike, duration_s: float) -> Float32:
    data = read_bytes(path)
    with naming(path):
        if len(data) % 4:
            raise InputError("the file is cut off, or does not hold 32-bit floats")
        log_f0 = np.frombuffer(data, "<f4")
        with (
            naming("expected 32-bit floats of log Hz, and -1e10 where unvoiced"),
            np.errstate(all="ignore"),
        ):
            return as_f0(np.exp(log_f0.astype(np.float64)) * (log_f0 != 0))


def _read_npy(path: PathLike, duration_s: float) -> Float32:
    data = read_bytes(path)
    with naming(path):
        try:
            array = np.lib.format.read_array(io.BytesIO(data))
        except Exception as error:  # NumPy's header parser has many kinds
            raise InputError(f"not a NumPy array of numbers, or cut off ({error})") from None
        return as_f0(np.atleast_1d(array.squeeze()))


def _write_pitch_tier(path: Path, f0_hz: Float32) -> None:
    from praatio.data_classes.data_point import PointObject2D

    frames = np.flatnonzero(f0_hz)
    points = np.c_[frames / FRAME_RATE, f0_hz[frames].astype(np.float64).round(3)]
    # The audio ends somewhere between the last frame and the next.
    end_s = (f0_hz.size - 0.5) / FRAME_RATE
    PointObject2D(points.tolist(), "PitchTier", 0, end_s).save(str(path))


def _write_csv(path: Path, f0_hz: Float32) -> None:
    rows = (f"{n / FRAME_RATE:.3f},{hz:.3f}\n" for n, hz in enumerate(f0_hz.tolist()))
    path.write_text("time_s,f0_hz\n" + "".join(rows), encoding="utf-8", newline="\n")


def _write_lf0(path: Path, f0_hz: Float32) -> None:
    log_f0 = np.log(f0_hz, out=np.full(f0_hz.size, _LF0_UNVOICED, "<f4"), where=f0_hz > 0)
    path.write_bytes(log_f0.tobytes())


def _write_npy(path: Path, f0_hz: Float32) -> None:
    with path.open("wb") as file:
        np.save(file, f0_hz)


class F0Format(NamedTuple):
    suffix: str
    read: Callable[[PathLike, float], Float32]
    write: Callable[[Path, Float32], None]


_FORMATS = {
    "pitchtier": F0Format(".PitchTier", _read_pitch_tier, _write_pitch_tier),
    "lf0": F0Format(".lf0", _read_lf0, _write_lf0),
    "npy": F0Format(".npy", _read_npy, _write_npy),
    "csv": F0Format(".csv", _read_csv, _write_csv),
}
F0_SUFFIXES = frozenset(f".{name}" for name in _FORMATS)


def f0_format(suffix: str) -> F0Format:
    if (name := suffix.lower().lstrip(".")) not in _FORMATS:
        raise InputError(f"an F0 file must be PitchTier, lf0, npy or csv; got {suffix!r}")
    return _FORMATS[name]


def read_f0(path: PathLike, *, duration_s: float = 0.0) -> Float32:
    """Read a `.PitchTier`, `.lf0`, `.npy` or `.csv` as Hz every 5 ms, with 0 where unvoiced.

    PitchTiers and tables may have points at any times. A table of voiced points alone does not
    tell where the audio ends, so it is continued to `duration_s`.
    """
    with naming(path):
        format_ = f0_format(os.path.splitext(path)[1])
    f0_hz = format_.read(path, check_number("duration_s", duration_s, 0, MAX_DURATION_S))
    if not f0_hz.size:
        raise InputError(f"{path}: the file is empty")
    return f0_hz


def write_f0(path: PathLike, f0_hz: ArrayLike) -> None:
    """Write Hz every 5 ms, 0 or NaN where unvoiced, in the format of the path's suffix.

    The file appears whole or not at all.
    """
    with naming(path):
        format_, contour = f0_format(os.path.splitext(path)[1]), as_f0(f0_hz)
        if not contour.size:
            raise InputError("F0 needs at least one frame")
    with replacing(path) as scratch:
        format_.write(scratch, contour)
