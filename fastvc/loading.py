"""Opening a model file of any kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, overload

import numpy as np

import fastvc
from fastvc.errors import ModelFileError, naming
from fastvc.io.atomic import PathLike
from fastvc.io.model_file import ModelData, read_model

Model = TypeVar("Model")
_CLASS_NAMES = {"converter": "Converter", "verifier": "Verifier", "voice": "Voice"}


@contextmanager
def opened(path: PathLike) -> Iterator[ModelData]:
    """A model file's contents. What fails on them is reported as damage to the file."""
    with naming(path):
        model = read_model(path)
        if model.kind not in _CLASS_NAMES:
            raise ModelFileError(f"it holds a {model.kind!r} model, which this version cannot open")
        try:
            with np.errstate(all="raise", under="ignore"):
                yield model
        except ModelFileError:
            raise
        except KeyError as error:
            raise ModelFileError(f"the model file is damaged: {error} is missing") from None
        except (ValueError, TypeError, IndexError, ArithmeticError) as error:
            raise ModelFileError(
                f"the model file is damaged: wrong shapes or values ({error})"
            ) from None


@overload
def load(path: PathLike) -> Any: ...
@overload
def load(path: PathLike, kind: type[Model]) -> Model: ...
def load(path: PathLike, kind: Any = None) -> Any:
    """Open a `Converter`, a `Verifier` or a `Voice`. Loading never runs code from the file.

    With one of those classes as `kind`, a file of another kind is refused.
    """
    with opened(path) as model:
        if kind is not None and model.kind != kind.KIND:
            raise ModelFileError(f"it holds a {model.kind}, but a {kind.KIND} is needed")
        return getattr(fastvc, _CLASS_NAMES[model.kind]).restore(model)
