"""The formats of files that hold transcripts."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from fastvc.errors import InputError, naming
from fastvc.io.atomic import PathLike
from fastvc.io.listing import check_id
from fastvc.io.text_files import read_text, text_lines
from fastvc.io.transcript_tables import Transcript, read_table

# A line that cannot be read gives a message, so that it does not cost the other lines.
Reader = Callable[[PathLike], Iterator[Transcript | str]]

_FESTVOX_LINE = re.compile(r'\(\s*+([^\s"]++)\s*+["“](.*)["”]\s*\)')
_CLOCK = r"\d[\d:]*[.,]\d+"
_TIMES = re.compile(
    r"0\s+\d{4,}\s"  # TIMIT's first and last sample
    rf"|{_CLOCK}\t{_CLOCK}\t"  # Audacity's labels
    rf"|\[?{_CLOCK} *--> *{_CLOCK}\]?"  # Whisper's log
)
_TIMES_OR_WORDS = re.compile(rf"(\d+\s+\d{{5,}}|{_CLOCK} +{_CLOCK})\s+[^\W\d]")


def _festvox(line: str) -> tuple[str, str]:
    if not (match := _FESTVOX_LINE.fullmatch(line)):
        raise InputError(f'expected ( id "text" ); got {line[:60]!r}')
    return match[1], re.sub(r"\\(.)", r"\1", match[2])


def _id_then_text(line: str) -> tuple[str, str]:
    name, *text = line.split(maxsplit=1)
    if re.search(r"[|\t]", "".join(text).strip("|")):
        raise InputError(f"expected an id and its text, with no more columns; got {line[:60]!r}")
    return name, "".join(text)


def _read_lines(
    parse: Callable[[str], tuple[str, str]], path: PathLike
) -> Iterator[Transcript | str]:
    for place, line in text_lines(path):
        try:
            name, text = parse(line)
            yield Transcript(place, name, " ".join(text.split()))
        except InputError as error:
            yield f"{place}: {error}"


# Where a folder has several, the earlier is believed.
FORMATS: dict[str, Reader] = {
    "text": partial(_read_lines, _id_then_text),
    "txt.done.data": partial(_read_lines, _festvox),
    "metadata.csv": read_table,
    "*.trans.txt": partial(_read_lines, _id_then_text),
    "*.tsv": read_table,
}


def read_sidecar(path: PathLike) -> str:
    """The words of one recording, without the times or the name that may stand before them."""
    name = re.compile(rf"{re.escape(Path(path).stem)}(\.\w+)? *[|\t]", re.IGNORECASE)
    words = []
    for line in map(str.strip, read_text(path).split("\n")):
        if prefix := _TIMES.match(line + "\t") or name.match(line):
            line = line[prefix.end() :]
        elif unclear := _TIMES_OR_WORDS.match(line):
            raise InputError(
                f"{path}: {unclear[1]!r} could be times or words; remove them, or spell them out"
            )
        if "|" in line:
            raise InputError(f"{path}: expected the text alone, with no columns; got {line[:60]!r}")
        words += line.split()
    return " ".join(words)


def read_sentences(path: PathLike) -> dict[str, str]:
    """Read a table of names and sentences. The names can serve as file names."""
    sentences: dict[str, str] = {}
    for row in read_table(path):
        if isinstance(row, str):
            raise InputError(row)
        with naming(row.place):
            if not row.text:
                raise InputError(f"{row.name!r} has no sentence")
            if sentences.setdefault(check_id(row.name), row.text) != row.text:
                raise InputError(f"{row.name!r} already has another sentence")
    if not sentences:
        raise InputError(f"{path}: no sentences found there")
    return sentences
