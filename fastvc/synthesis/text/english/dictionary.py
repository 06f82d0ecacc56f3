"""CMUdict, searched as sorted lines so that nothing is parsed until it is needed."""

from bisect import bisect_left
from functools import cache

from fastvc.errors import import_extra

Phones = tuple[str, ...]  # as CMUdict writes them: upper case, with a stress digit on each vowel


@cache
def lines() -> list[bytes]:
    with import_extra("cmudict", "tts").dict_stream() as file:
        return sorted(file.read().splitlines())  # the file is only nearly in order


def look_up(word: str) -> Phones:
    """The first pronunciation of a lower-case word, or nothing. `word(2)` gives the second."""
    entries, key = lines(), word.encode() + b" "
    index = bisect_left(entries, key)
    if index == len(entries) or not entries[index].startswith(key):
        return ()
    return tuple(entries[index].partition(b"#")[0].decode().split()[1:])
