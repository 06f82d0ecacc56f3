"""Reading the text files that users write."""

import io
import os
from collections.abc import Iterator

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike

MAX_BYTES = 1 << 30


def read_bytes(path: PathLike) -> bytes:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise InputError(f"{path}: it is larger than the limit of {MAX_BYTES >> 30} GiB")
            return file.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_text(path: PathLike) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


def text_lines(path: PathLike) -> Iterator[tuple[str, str]]:
    """The lines that hold something, each with its place as `file, line n`."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield f"{path}, line {number}", line.strip()
