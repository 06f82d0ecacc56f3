"""Files that appear whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fastvc.errors import check_free

PathLike = str | os.PathLike[str]


def protect_scratch(scratch: PathLike, final: PathLike, *, private: bool = False) -> None:
    """Before its first byte, give a scratch file the permissions of the one that it replaces."""
    try:
        old = os.stat(final)
    except OSError:
        old = None
    if old or private:
        os.close(os.open(scratch, os.O_CREAT | os.O_EXCL, 0o600))
    if old:
        # Only root can give a file away, and some file systems have no owners or modes.
        for owners in [(-1, old.st_gid), (old.st_uid, -1)] if os.name == "posix" else []:
            with suppress(OSError):
                os.chown(scratch, *owners)
        with suppress(OSError):
            os.chmod(scratch, stat.S_IMODE(old.st_mode))


@contextmanager
def replacing(path: PathLike, *, private: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds. Folders are made.

    A replaced file keeps its permissions. A new one that is `private` is its owner's alone.
    """
    check_free(path, overwrite=True)
    final = Path(os.path.expanduser(path)).resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    scratch = final.with_name(f".{secrets.token_hex(8)}.part")
    try:
        protect_scratch(scratch, final, private=private)
        yield scratch
        scratch.replace(final)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        scratch.unlink(missing_ok=True)
