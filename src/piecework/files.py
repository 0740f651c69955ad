"""Read and write whole files: failures name the cause, and a write is all or nothing."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter

from piecework.errors import FileAccessError

StrPath = str | os.PathLike[str]


def cache_folder() -> str:
    """Where downloads and compiled tables live. It may not exist yet."""
    if chosen := os.environ.get("PIECEWORK_CACHE"):
        return os.path.expanduser(chosen)
    if sys.platform == "linux" and not os.environ.get("XDG_CACHE_HOME"):
        return os.path.expanduser("~/.cache/piecework")  # importing platformdirs takes longer than a load
    import platformdirs

    return platformdirs.user_cache_dir("piecework", appauthor=False)


def read_bytes(path: StrPath) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise FileAccessError(
            f"cannot read {os.fspath(path)}: {error.strerror}; check the path and its permissions"
        ) from error


@contextmanager
def replacing(path: StrPath) -> Iterator[BufferedWriter]:
    """Open a file that takes the place of `path` only once the block has finished without an error."""
    folder, name = os.path.split(os.path.abspath(path))
    partial = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.partial")
    try:
        os.makedirs(folder, exist_ok=True)
        with open(partial, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise FileAccessError(
            f"cannot write {os.fspath(path)}: {error.strerror or error}; make room, or choose another place"
        ) from error
    finally:
        with suppress(OSError):
            os.unlink(partial)
