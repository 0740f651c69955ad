"""Turn a word into tokens with whichever model a Spec has."""

from collections.abc import Callable, Set
from dataclasses import replace
from functools import lru_cache

from piecework.spec import Spec
from piecework.spec.models import MergeBpe, Model
from piecework.stages.bpe import Bpe, Segment

Segmenter = Callable[[str], list[Segment]]

_CACHED_WORDS = 1 << 15
_LONGEST_CACHED_WORD = 64


def segmenter(model: Model) -> Segmenter:
    segment = Bpe(model).segment
    cached = lru_cache(_CACHED_WORDS)(segment)
    return lambda word: cached(word) if len(word) <= _LONGEST_CACHED_WORD else segment(word)


def producible(model: Model, tokens: Set[str]) -> set[str]:
    """Those of `tokens` that the model might make out of text."""
    known = {token for token in tokens if token in model.vocab}
    if known and isinstance(model, MergeBpe) and not model.whole_words:
        merged = {left + right for left, right in model.merges}
        return {token for token in known if len(token) == 1 or token in merged}
    return known


def plain_model(spec: Spec) -> Model:
    """The model for when `parse_special` is off: it lacks the special tokens that text could spell."""
    model = spec.model
    banned = producible(model, {token.text for token in spec.added if token.special})
    if isinstance(model, MergeBpe):
        banned = {token for token in banned if model.vocab[token] != model.unknown}
    if not banned:
        return model
    vocab = {token: id for token, id in model.vocab.items() if token not in banned}
    if isinstance(model, MergeBpe):
        merges = tuple((a, b) for a, b in model.merges if banned.isdisjoint((a, b, a + b)))
        return replace(model, vocab=vocab, merges=merges)
    return replace(model, vocab=vocab)
