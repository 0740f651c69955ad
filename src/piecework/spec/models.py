"""The algorithms that turn one word into tokens, with their vocabularies."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class MergeBpe:
    """BPE as tokenizers runs it: a list of pairs, of which the earliest that is present merges first."""

    vocab: Mapping[str, int]
    merges: tuple[tuple[str, str], ...] = ()
    whole_words: bool = False
    """A word that is in the vocabulary is that token, whatever the merges would make of it."""
    unknown: int | None = None
    """Stands for a missing character. Without it, the character is dropped."""
    fuse_unknown: bool = False


@dataclass(frozen=True, slots=True)
class RankBpe:
    """BPE as tiktoken runs it: the neighbours that join into the lowest ID merge first.

    A word that is in the vocabulary is always that token.
    """

    vocab: Mapping[str, int]


Model = MergeBpe | RankBpe
