"""What commands say on standard error."""

import sys


def printable(text: str) -> str:
    """Control characters in names stay text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def announce_compiling() -> None:
    from fastvc.kernels import jit

    later = (
        "Later runs start at once."
        if jit.CACHE_FOLDER
        else "To keep the result, set NUMBA_CACHE_DIR to a writable folder."
    )
    jit.on_first_compile(
        lambda: tell(f"Compiling for this machine, which takes up to a minute. {later}")
    )
