"""Optional dependencies: a missing one is a single line that names the install command."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from piecework.errors import UnsupportedError


@contextmanager
def needs(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an extra. `purpose` is the subject of the message, as in "reading a.parquet"."""
    try:
        yield
    except ImportError as error:
        package = (error.name or extra).partition(".")[0]
        raise UnsupportedError(
            f"{purpose} needs {package}, which is not installed; run `pip install 'piecework[{extra}]'`"
        ) from error
