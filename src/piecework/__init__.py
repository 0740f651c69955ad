"""Run any real tokenizer with exactly its reference's IDs.

>>> import piecework
>>> piecework.load("bytes").encode("hi")
[104, 105]
"""

from piecework.catalog import Source
from piecework.errors import PieceworkError
from piecework.loading import fetch, load
from piecework.results import Batch, Entry, Info, Piece, Stage
from piecework.tokenizer import Tokenizer
from piecework.version import __version__

__all__ = [
    "Batch",
    "Entry",
    "Info",
    "Piece",
    "PieceworkError",
    "Source",
    "Stage",
    "Tokenizer",
    "__version__",
    "fetch",
    "load",
]
