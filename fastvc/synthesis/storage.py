"""A voice's arrays and lexicon in a model file."""

from collections.abc import Mapping

import numpy as np

from fastvc.errors import ModelFileError
from fastvc.io.model_file import Arrays, bounded, group, grouped, shaped
from fastvc.stats.moments import StateGaussians
from fastvc.stats.trees import Forest
from fastvc.synthesis.aligner import DIMS, Aligner
from fastvc.synthesis.contexts import FEATURES, Contexts
from fastvc.synthesis.generation import GlobalVariance
from fastvc.synthesis.model import Model, StateTrees
from fastvc.synthesis.takes import N_CEPSTRA, N_STATES, STREAMS
from fastvc.synthesis.text.interface import Lexicon
from fastvc.synthesis.text.lexicon import read_lexicon


def export_lexicon(lexicon: Lexicon | None) -> Lexicon | None:
    """The entries themselves, since a file would not travel with the voice."""
    if lexicon is None:
        return None
    return dict(lexicon) if isinstance(lexicon, Mapping) else read_lexicon(lexicon, tuple)


def restore_lexicon(stored: object) -> Lexicon | None:
    if stored is None or isinstance(stored, dict):  # a string would be opened as a path
        return stored
    raise ModelFileError("the model file is damaged: its lexicon is not a table of words")


def export(aligner: Aligner, model: Model, variance: GlobalVariance) -> Arrays:
    arrays = grouped("variance", variance._asdict())
    arrays |= grouped("sounds", aligner.sounds._asdict())
    arrays |= grouped("lengths", aligner.lengths._asdict())
    for name, stream in model.items():
        arrays |= grouped(name, stream.forest._asdict() | stream.table._asdict())
    return arrays


def _gaussians(arrays: Arrays, rows: int, dims: int) -> StateGaussians:
    shapes = {"means": (rows, dims), "variances": (rows, dims), "presence": (rows,)}
    table = StateGaussians(
        *(np.ascontiguousarray(shaped(arrays, name, *shapes[name]), np.float32) for name in shapes)
    )
    if table.variances.min() < 1e-12 or max(np.abs(array).max() for array in table) > 1e4:
        raise ModelFileError("the model file is damaged: a mean or a variance is out of range")
    return table


def _stream(arrays: Arrays, name: str) -> StateTrees:
    states, windows, dims = STREAMS[name]
    nodes = shaped(arrays, "nodes", len(arrays["nodes"]), 4)
    roots = shaped(arrays, "roots", max(len(arrays["roots"]) // states, 1) * states)
    forest = Forest(*(np.ascontiguousarray(array, np.int64) for array in (nodes, roots)))
    forest.check(len(FEATURES))
    return StateTrees(forest, _gaussians(arrays, forest.n_leaves, windows * dims), states)


def restore(
    arrays: Arrays, phones: list[str], contexts: Contexts
) -> tuple[Aligner, Model, GlobalVariance]:
    if tuple(phones) != contexts.phones:
        raise ModelFileError(f"its phones are not those of the language {contexts.language.name!r}")
    rows = N_STATES * len(phones)
    sounds, lengths = group(arrays, "sounds"), group(arrays, "lengths")
    variance = GlobalVariance(
        *(
            bounded(arrays, f"variance/{name}", 1e4, N_CEPSTRA + 1)
            for name in GlobalVariance._fields
        )
    )
    if min(variance.natural.min(), variance.generated.min()) <= 0:
        raise ModelFileError("the model file is damaged: a variance is not positive")
    model = {name: _stream(group(arrays, name), name) for name in STREAMS}
    return (
        Aligner(_gaussians(sounds, rows, 3 * DIMS), _gaussians(lengths, rows, 1)),
        model,
        variance,
    )
