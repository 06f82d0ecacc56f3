"""An import path that programs rely on; the code is in `streams`."""

from fastvc.conversion.streams.stream import Stream

__all__ = ["Stream"]
