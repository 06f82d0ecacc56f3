"""`fastvc pitch`."""

from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option

from fastvc.cli.messages import announce_compiling, printable, tell
from fastvc.cli.options import (
    OUTPUT,
    F0MaxHz,
    F0MinHz,
    Inputs,
    Overwrite,
    Plot,
    Tracker,
    Workers,
    save_plot,
)
from fastvc.errors import InputError, check_free

if TYPE_CHECKING:
    from fastvc.conversion.files.extraction import Track

_MOST_PLOTTED = 8


def _summary(track: "Track") -> str:
    import numpy as np

    if not (voiced_hz := track.f0_hz[track.f0_hz > 0]).size:
        return f"{track.name}: no voiced speech"
    low, median, high = np.quantile(voiced_hz, [0.05, 0.5, 0.95])
    share = voiced_hz.size / track.f0_hz.size
    return (
        f"{track.name}: median {median:.0f} Hz, mostly {low:.0f} to {high:.0f}, {share:.0%} voiced"
    )


def pitch(
    inputs: Inputs,
    output: Annotated[str | None, OUTPUT] = None,
    format: Annotated[
        str | None, Option(metavar="SUFFIX", help="PitchTier, lf0, npy or csv.  [default: csv]")
    ] = None,
    plot: Plot = None,
    tracker: Tracker = "fastvc",
    f0_min_hz: F0MinHz = 50.0,
    f0_max_hz: F0MaxHz = 1100.0,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Track F0, and write or plot it. Without --output, print each recording's range."""
    from fastvc.conversion.files.extraction import extract_f0
    from fastvc.dsp.pitch import PitchSettings

    if format is not None and output is None:
        raise BadParameter("--format needs --output")
    if plot is not None:
        check_free(plot, overwrite)
    announce_compiling()
    settings = PitchSettings(tracker, f0_min_hz, f0_max_hz)
    shown: list[Track] = []
    n_done = n_failed = 0
    for result in extract_f0(
        inputs, output, settings, format=format, overwrite=overwrite, workers=workers
    ):
        if isinstance(result, InputError):
            n_failed += 1
            tell(f"error: {result}")
            continue
        n_done += 1
        if output is None:
            print(printable(_summary(result)))
        if n_done <= _MOST_PLOTTED:
            shown.append(result._replace(name=printable(result.name)))
    if output is not None and n_done:
        tell(f"{output}: {n_done} written" + f", {n_failed} failed" * (n_failed > 0))
    if plot is not None and shown:
        from fastvc.evaluation.pitch_plot import pitch_figure

        if n_done > len(shown):
            tell(f"The plot shows the first {len(shown)} of {n_done} recordings.")
        save_plot(pitch_figure(shown), plot)
    if n_failed:
        raise Exit(1)
