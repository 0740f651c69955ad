"""How large should a vocabulary be? What measured sequence lengths cost in a model of a given shape.

This is arithmetic only: `lengths` does the measuring, once for any number of shapes.
"""

from __future__ import annotations

from dataclasses import dataclass, fields

from piecework.analysis.lengths import Length, Lengths
from piecework.errors import Advice, Remedy
from piecework.sizes import whole

NEAR = 0.01
"""A total within this share of the least is about as cheap."""

FORMULAS = {
    "tokens": "n = context / bytes per token",
    "attention": "2 * layers * width * n^2",
    "vocabulary": "n * (width + 2 * width * size + 3 * size)",
    "dense": "n * 24 * layers * width^2",
    "total": "attention + vocabulary + dense",
    "parameters": "2 * width * size",
}


@dataclass(frozen=True, slots=True)
class ModelShape:
    """A decoder-only transformer. The default width and layers are those of the smallest GPT-2."""

    width: int = 768
    layers: int = 12
    context: int = 8192
    """In bytes of text, so that every vocabulary does the same job, in more or fewer tokens."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, whole(field.name, getattr(self, field.name)))


@dataclass(frozen=True, slots=True)
class Cost:
    """The floating-point operations of one forward pass over one context of text."""

    kind: str
    size: int
    bytes_per_token: float
    unknown_share: float
    tokens: float
    """In one context."""
    attention: float
    vocabulary: float
    """Embedding, unembedding and softmax."""
    dense: float
    """Each layer's projections and feed-forward block."""
    total: float
    parameters: int
    """Of the embedding and the unembedding, if they share none."""


@dataclass(frozen=True, slots=True)
class Sizing:
    shape: ModelShape
    best: Cost
    """The one of `costs` with the least total."""
    near_best: tuple[int, int]
    """The smallest and the largest size whose total is within 1% of that."""
    best_without_dense: Cost
    """The least of attention and vocabulary alone."""
    costs: tuple[Cost, ...]
    references: tuple[Cost, ...]
    text_bytes: int
    measured_bytes: int
    notes: tuple[str, ...]
    formulas: dict[str, str]


def size_costs(lengths: Lengths, shape: ModelShape | None = None) -> Sizing:
    """Estimate the compute at each measured size. It says nothing about a model's quality."""
    shape = shape or ModelShape()
    costs = tuple(_cost(length, lengths.measured_bytes, shape) for length in lengths.sizes)
    best = min(costs, key=lambda cost: cost.total)
    near = [cost.size for cost in costs if cost.total <= best.total * (1 + NEAR)]
    notes = ["This estimates compute, never model quality.", *lengths.notes]
    if near[-1] == costs[-1].size:
        remedy = "give it more text" if lengths.exhausted else Remedy("raise", "max_size")
        notes.append(
            Advice("The cost has not yet risen at the largest size, so the minimum may lie beyond", remedy)
        )
    return Sizing(
        shape,
        best,
        (near[0], near[-1]),
        min(costs, key=lambda cost: cost.attention + cost.vocabulary),
        costs,
        tuple(_cost(length, lengths.measured_bytes, shape) for length in lengths.references),
        lengths.text_bytes,
        lengths.measured_bytes,
        tuple(notes),
        dict(FORMULAS),
    )


def _cost(length: Length, measured_bytes: int, shape: ModelShape) -> Cost:
    width, layers, size = shape.width, shape.layers, length.size
    bytes_per_token = measured_bytes / length.tokens
    tokens = shape.context / bytes_per_token
    # Scores and their weighted sum take 2 * width each for a pair of tokens; the causal mask skips half.
    attention = 2 * layers * width * tokens**2
    vocabulary = tokens * (width + 2 * width * size + 3 * size)
    dense = tokens * 24 * layers * width**2
    return Cost(
        length.kind,
        size,
        bytes_per_token,
        length.unknown / length.tokens,
        tokens,
        attention,
        vocabulary,
        dense,
        attention + vocabulary + dense,
        2 * width * size,
    )
