"""What commands say on standard error."""

import sys
import warnings

from fastvc.errors import LeftOutWarning, RecordingWarning


def printable(text: str) -> str:
    """Control characters in names stay text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show_warnings_plainly() -> None:
    """One line each, and every recording that is left out, whatever Python's filters say."""
    for category in LeftOutWarning, RecordingWarning:
        warnings.simplefilter("always", category)
    warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")


def announce_compiling() -> None:
    from fastvc.kernels import cache, jit

    later = (
        "Later runs start at once."
        if cache.is_writable()
        else "To keep the result, set NUMBA_CACHE_DIR to a writable folder."
    )
    jit.on_first_compile(
        lambda: tell(f"Compiling for this machine, which takes up to a minute. {later}")
    )
