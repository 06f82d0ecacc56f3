"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds. Folders are made."""
    final = Path(os.path.expanduser(path)).resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    scratch = final.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield scratch
        with suppress(FileNotFoundError):
            shutil.copymode(final, scratch)  # a private file stays private
        scratch.replace(final)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        scratch.unlink(missing_ok=True)
