"""Reading the text files that users write."""

from collections.abc import Iterator
from pathlib import Path

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike


def read_text(path: PathLike) -> str:
    try:
        text = Path(path).expanduser().read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


def text_lines(path: PathLike) -> Iterator[tuple[str, str]]:
    """The lines that hold something, each with its place as `file, line n`."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield f"{path}, line {number}", line.strip()
