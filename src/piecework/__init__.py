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
    from piecework.analysis.comparing import Comparison, Measures, compare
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
    from piecework.analysis.lengths import Lengths, measure_sizes
    from piecework.analysis.premiums import Languages, Premium, Premiums, languages
    from piecework.analysis.sizing import ModelShape, Sizing, size_costs
    from piecework.analysis.words import WordGap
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

_LAZY = {
    "Batch": "batch",
    "Budget": "analysis.budget.results",
    "Calibration": "analysis.budget.results",
    "Chunk": "text.chunk",
    "Comparison": "analysis.comparing",
    "ConversionError": "saving",
    "Difference": "saving",
    "EmbeddedText": "analysis.embeddings",
    "EmbeddingRow": "analysis.embeddings",
    "EmbeddingTable": "analysis.embeddings",
    "Embeddings": "analysis.embeddings",
    "Entry": "results",
    "Extension": "training.extending",
    "Info": "results",
    "Languages": "analysis.premiums",
    "Lengths": "analysis.lengths",
    "Measures": "analysis.comparing",
    "Merge": "results",
    "ModelBudget": "analysis.budget.results",
    "ModelShape": "analysis.sizing",
    "Neighbour": "analysis.embeddings",
    "Neighbourhood": "analysis.embeddings",
    "Overflow": "analysis.budget.results",
    "Padded": "batch",
    "Pair": "results",
    "Piece": "results",
    "Premium": "analysis.premiums",
    "Premiums": "analysis.premiums",
    "Pruning": "training.pruning",
    "RewriteSaving": "analysis.budget.results",
    "Saved": "saving",
    "Shard": "shards",
    "Shards": "shards",
    "Sizing": "analysis.sizing",
    "Source": "catalog",
    "Split": "shards",
    "Stage": "results",
    "Stream": "text.stream",
    "Tokenizer": "tokenizer",
    "Trace": "explaining",
    "Training": "results",
    "TrainingWarning": "training",
    "WordGap": "analysis.words",
    "budget": "analysis.budget.api",
    "compare": "analysis.comparing",
    "embed": "analysis.embeddings",
    "extend": "training.extending",
    "fetch": "loading",
    "from_pieces": "loading",
    "languages": "analysis.premiums",
    "load": "loading",
    "load_embeddings": "analysis.embeddings",
    "measure_sizes": "analysis.lengths",
    "open_shards": "shards",
    "prune": "training.pruning",
    "size_costs": "analysis.sizing",
    "tokenize": "shards",
    "train": "training",
}
"""Each name's module. Most take longer to import than a tokenizer takes to load, and the command can catch
Ctrl-C only once this file has run."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'piecework' has no attribute {name!r}")
        return getattr(import_module(f"piecework.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
