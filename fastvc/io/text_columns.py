"""Telling a table's texts from its labels, when it has no headings."""

import re
from collections.abc import Mapping, Sequence

_MAX_LABEL_WORDS = 3


def _is_reworded(raw: Sequence[str], spoken: Sequence[str]) -> bool:
    """Whether one column is the other with its numbers and abbreviations written out."""
    pairs = [pair for pair in zip(raw, spoken, strict=True) if all(pair)]
    kept = 0
    for pair in pairs:
        before, after = (set(re.findall(r"[^\W\d_]+", cell.lower())) for cell in pair)
        kept += 2 * len(before & after) >= len(before)
    fewer, more = sorted(len({pair[side] for pair in pairs}) for side in (0, 1))
    # Speakers repeat where texts do not, and a column of numbers spells nothing out.
    return 2 * kept > len(pairs) and 2 * fewer > more and _vocabulary(spoken) > 0


def _vocabulary(column: Sequence[str]) -> int:
    return len({word for cell in column for word in cell.lower().split() if not _has_digit(word)})


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _looks_like_labels(column: Sequence[str]) -> bool:
    cells = list(filter(None, column))
    is_short = all(len(cell.split()) <= _MAX_LABEL_WORDS for cell in cells)
    return is_short and not all(cell[-1] in ".?!" for cell in cells)


def _are_labels(column: Sequence[str], texts: Sequence[str]) -> bool:
    """Whether a column holds speakers, lengths or the like, which could not be the texts."""
    repeats = len(set(column)) < len(column)
    return _looks_like_labels(column) and 2 * _vocabulary(column) < _vocabulary(texts) + repeats


def text_columns(columns: Mapping[int, Sequence[str]]) -> list[int] | None:
    """The column with the words, and its rewordings, the last first. None if that is unclear."""
    lead = max(columns, key=lambda n: _vocabulary(columns[n]))
    texts = [lead]
    for n in columns.keys() - {lead}:
        may_be_text = n < lead and _looks_like_labels(columns[lead])  # as in id|1|ann
        if _is_reworded(columns[min(n, lead)], columns[max(n, lead)]):
            texts.append(n)
        elif may_be_text or not _are_labels(columns[n], columns[lead]):
            return None
    return sorted(texts, reverse=True)
