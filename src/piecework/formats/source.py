"""What every reader is handed."""

from typing import NamedTuple


class File(NamedTuple):
    name: str
    """For messages only: a file is recognised by its content."""
    data: bytes
