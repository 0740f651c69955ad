"""Run any real tokenizer with exactly its reference's IDs.

>>> import piecework
>>> piecework.load("bytes").encode("hi")
[104, 105]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from piecework.errors import PieceworkError
from piecework.version import __version__

if TYPE_CHECKING:
    from piecework.analysis.budget.api import budget
    from piecework.analysis.budget.results import Budget, Calibration, ModelBudget, Overflow, RewriteSaving
    from piecework.analysis.comparing import Comparison, Measures, WordGap, compare
    from piecework.analysis.embeddings import (
        EmbeddedText,
        EmbeddingRow,
        Embeddings,
        EmbeddingTable,
        Neighbour,
        Neighbourhood,
        embed,
        load_embeddings,
    )
    from piecework.analysis.premiums import Languages, Premium, Premiums, languages
    from piecework.analysis.sizing import Lengths, ModelShape, Sizing, measure_sizes, size_costs
    from piecework.batch import Batch, Padded
    from piecework.catalog import Source
    from piecework.explaining import Trace
    from piecework.loading import fetch, from_pieces, load
    from piecework.results import Entry, Info, Merge, Pair, Piece, Stage, Training
    from piecework.saving import ConversionError, Difference, Saved
    from piecework.shards import Shard, Shards, Split, open_shards, tokenize
    from piecework.text.chunk import Chunk
    from piecework.text.stream import Stream
    from piecework.tokenizer import Tokenizer
    from piecework.training import TrainingWarning, train
    from piecework.training.extending import Extension, extend
    from piecework.training.pruning import Pruning, prune

__all__ = [
    "Batch",
    "Budget",
    "Calibration",
    "Chunk",
    "Comparison",
    "ConversionError",
    "Difference",
    "EmbeddedText",
    "EmbeddingRow",
    "EmbeddingTable",
    "Embeddings",
    "Entry",
    "Extension",
    "Info",
    "Languages",
    "Lengths",
    "Measures",
    "Merge",
    "ModelBudget",
    "ModelShape",
    "Neighbour",
    "Neighbourhood",
    "Overflow",
    "Padded",
    "Pair",
    "Piece",
    "PieceworkError",
    "Premium",
    "Premiums",
    "Pruning",
    "RewriteSaving",
    "Saved",
    "Shard",
    "Shards",
    "Sizing",
    "Source",
    "Split",
    "Stage",
    "Stream",
    "Tokenizer",
    "Trace",
    "Training",
    "TrainingWarning",
    "WordGap",
    "__version__",
    "budget",
    "compare",
    "embed",
    "extend",
    "fetch",
    "from_pieces",
    "languages",
    "load",
    "load_embeddings",
    "measure_sizes",
    "open_shards",
    "prune",
    "size_costs",
    "tokenize",
    "train",
]

_NAMES = {
    "analysis.budget.api": ["budget"],
    "analysis.budget.results": ["Budget", "Calibration", "ModelBudget", "Overflow", "RewriteSaving"],
    "analysis.comparing": ["Comparison", "Measures", "WordGap", "compare"],
    "analysis.embeddings": [
        "EmbeddedText",
        "EmbeddingRow",
        "Embeddings",
        "EmbeddingTable",
        "Neighbour",
        "Neighbourhood",
        "embed",
        "load_embeddings",
    ],
    "analysis.sizing": ["Lengths", "measure_sizes", "ModelShape", "Sizing", "size_costs"],
    "analysis.premiums": ["Languages", "Premium", "Premiums", "languages"],
    "batch": ["Batch", "Padded"],
    "catalog": ["Source"],
    "explaining": ["Trace"],
    "loading": ["fetch", "from_pieces", "load"],
    "results": ["Entry", "Info", "Merge", "Pair", "Piece", "Stage", "Training"],
    "saving": ["ConversionError", "Difference", "Saved"],
    "shards": ["Shard", "Shards", "Split", "open_shards", "tokenize"],
    "text.chunk": ["Chunk"],
    "text.stream": ["Stream"],
    "tokenizer": ["Tokenizer"],
    "training": ["TrainingWarning", "train"],
    "training.extending": ["Extension", "extend"],
    "training.pruning": ["Pruning", "prune"],
}
_LAZY = {name: module for module, names in _NAMES.items() for name in names}
"""Each name's module. Most take longer to import than a tokenizer takes to load, and the command can catch
Ctrl-C only once this file has run."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'piecework' has no attribute {name!r}")
        return getattr(import_module(f"piecework.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
