"""Model files: one `.npz` of numeric arrays and a JSON header. Nothing is ever pickled."""

import json
import os
import zipfile
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float64
from fastvc.errors import ModelFileError
from fastvc.io.atomic import PathLike, replacing

FORMAT_VERSION = 1
MAX_BYTES = 1 << 30
_HEADER = "fastvc"
Arrays = dict[str, NDArray[Any]]


class ModelData(NamedTuple):
    kind: str
    settings: dict[str, Any]
    arrays: Arrays
    real_path: str | None = None  # of the file that it was read from
    format_version: int = FORMAT_VERSION


def group(arrays: Mapping[str, NDArray[Any]], name: str) -> Arrays:
    """The arrays called `name/...`, without that prefix."""
    return {
        key[len(name) + 1 :]: array for key, array in arrays.items() if key.startswith(f"{name}/")
    }


def grouped(name: str, arrays: Mapping[str, Any]) -> Arrays:
    return {f"{name}/{key}": np.asarray(array) for key, array in arrays.items()}


def shaped(arrays: Mapping[str, NDArray[Any]], name: str, *shape: int) -> NDArray[Any]:
    if arrays[name].shape != shape:
        raise ModelFileError(f"{name} has shape {arrays[name].shape}, not {shape}")
    return arrays[name]


def bounded(arrays: Mapping[str, NDArray[Any]], name: str, most: float, *shape: int) -> Float64:
    """`shaped`, for values that would overflow a kernel if they were far beyond `most` in size."""
    array = shaped(arrays, name, *shape).astype(np.float64)
    if np.abs(array).max(initial=0) > most:
        raise ModelFileError(f"the model file is damaged: {name} is out of range")
    return array


def check_features(settings: Mapping[str, Any], version: int) -> None:
    """A feature version rises when a change to the analysis would change what a model does.

    Every earlier version still opens, so whoever raises it keeps the earlier analysis too.
    """
    if settings["feature_version"] > version:
        raise ModelFileError(
            f"it is from a newer fastvc (features {settings['feature_version']}); upgrade it"
        )


def write_model(path: PathLike, model: ModelData, *, private: bool = False) -> None:
    if sum(array.nbytes for array in model.arrays.values()) > 0.99 * MAX_BYTES:
        raise ModelFileError(f"the model is larger than the limit of {MAX_BYTES >> 30} GiB")
    header = {"format_version": FORMAT_VERSION, "kind": model.kind, "settings": model.settings}
    text = json.dumps(header, sort_keys=True, default=lambda number: number.item())
    with replacing(path, private=private) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **{_HEADER: np.array(text)}, **model.arrays)
        file.flush()
        os.fsync(file.fileno())  # it may replace the only copy of a verifier's speakers


def read_model(path: PathLike) -> ModelData:
    """Errors do not name the file."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            if file.read(2) != b"PK":
                raise ModelFileError("not a fastvc model file")
            with zipfile.ZipFile(file) as archive:
                if f"{_HEADER}.npy" not in archive.namelist():
                    raise ModelFileError("not a fastvc model file: it has no fastvc header")
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ModelFileError(
                        f"the model is larger than the limit of {MAX_BYTES >> 30} GiB"
                    )
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                    for name in archive.namelist()
                }
        header = json.loads(arrays.pop(_HEADER).item())
        if header["format_version"] > FORMAT_VERSION:
            raise ModelFileError(
                f"it is from a newer fastvc (format {header['format_version']}); upgrade fastvc"
            )
        real_path = os.path.realpath(os.path.expanduser(path))
        kind, settings = str(header["kind"]), dict(header["settings"])
        model = ModelData(kind, settings, arrays, real_path, header["format_version"])
    except ModelFileError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelFileError(error.strerror) from None
    except Exception as error:  # zipfile, zlib, NumPy and json each have their own kinds
        raise ModelFileError(f"the model file is cut off or damaged ({error})") from None
    for name, array in arrays.items():
        if array.dtype.kind not in "fiub" or array.itemsize > 8 or not np.isfinite(array).all():
            raise ModelFileError(f"the model file is damaged: {name} does not hold finite numbers")
        arrays[name] = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
    return model
