"""Run any real tokenizer with exactly its reference's IDs.

>>> import piecework
>>> piecework.load("bytes").encode("hi")
[104, 105]
"""

from piecework.batch import Batch, Padded
from piecework.catalog import Source
from piecework.errors import PieceworkError
from piecework.loading import fetch, from_pieces, load
from piecework.results import Entry, Info, Piece, Stage
from piecework.tokenizer import Tokenizer
from piecework.version import __version__

__all__ = [
    "Batch",
    "Entry",
    "Info",
    "Padded",
    "Piece",
    "PieceworkError",
    "Source",
    "Stage",
    "Tokenizer",
    "__version__",
    "fetch",
    "from_pieces",
    "load",
]
