"""Run any real tokenizer with exactly its reference's IDs.

>>> import piecework
>>> piecework.load("bytes").encode("hi")
[104, 105]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from piecework.batch import Batch, Padded
from piecework.catalog import Source
from piecework.errors import PieceworkError
from piecework.loading import fetch, from_pieces, load
from piecework.results import Entry, Info, Piece, Stage
from piecework.tokenizer import Tokenizer
from piecework.version import __version__

if TYPE_CHECKING:
    from piecework.explaining import Trace
    from piecework.saving import ConversionError, Difference, Saved
    from piecework.shards import Shard, Shards, Split, open_shards, tokenize
    from piecework.text.chunk import Chunk
    from piecework.text.stream import Stream

__all__ = [
    "Batch",
    "Chunk",
    "ConversionError",
    "Difference",
    "Entry",
    "Info",
    "Padded",
    "Piece",
    "PieceworkError",
    "Saved",
    "Shard",
    "Shards",
    "Source",
    "Split",
    "Stage",
    "Stream",
    "Tokenizer",
    "Trace",
    "__version__",
    "fetch",
    "from_pieces",
    "load",
    "open_shards",
    "tokenize",
]

_LAZY = {
    "Chunk": "text.chunk",
    "ConversionError": "saving",
    "Difference": "saving",
    "Saved": "saving",
    "Shard": "shards",
    "Shards": "shards",
    "Split": "shards",
    "Stream": "text.stream",
    "Trace": "explaining",
    "open_shards": "shards",
    "tokenize": "shards",
}
"""Names whose modules take longer to import than a tokenizer takes to load."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'piecework' has no attribute {name!r}")
        return getattr(import_module(f"piecework.{_LAZY[name]}"), name)
