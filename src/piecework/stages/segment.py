"""Turn a word into tokens with whichever model a Spec has. Each model's module states its rules."""

from collections.abc import Set
from dataclasses import replace
from functools import lru_cache

from piecework.spec import Spec
from piecework.spec.models import (
    MergeBpe,
    Model,
    RankBpe,
    ScoreBpe,
    Unigram,
    WordLevel,
    WordPiece,
    byte_token,
)
from piecework.spec.packed import packed_merges, tokens_with, without
from piecework.stages.bpe import Bpe
from piecework.stages.score_bpe import ScoredBpe
from piecework.stages.tokens import Segment
from piecework.stages.unigram import Lattice
from piecework.stages.wordpiece import LongestMatch, WholeWords

Algorithm = Bpe | ScoredBpe | Lattice | LongestMatch | WholeWords

_CACHED_WORDS = 1 << 15
_LONGEST_CACHED_WORD = 64
_BYTE_TOKENS = frozenset(map(byte_token, range(256)))


class Segmenter:
    """Call it with a word that is not empty. It remembers short words, so do not change what it returns."""

    def __init__(self, algorithm: Algorithm) -> None:
        self.algorithm = algorithm
        self._cached = lru_cache(_CACHED_WORDS)(algorithm.segment)

    def __call__(self, word: str) -> list[Segment]:
        return self._cached(word) if len(word) <= _LONGEST_CACHED_WORD else self.algorithm.segment(word)


def segmenter(model: Model) -> Segmenter:
    match model:
        case MergeBpe() | RankBpe():
            return Segmenter(Bpe(model))
        case ScoreBpe():
            return Segmenter(ScoredBpe(model))
        case Unigram():
            return Segmenter(Lattice(model))
        case WordPiece():
            return Segmenter(LongestMatch(model))
        case WordLevel():
            return Segmenter(WholeWords(model))


def producible(model: Model, tokens: Set[str]) -> set[str]:
    """Those of `tokens` that the model might make out of text, other than by giving up on it as unknown."""
    known = {token for token in tokens if token in model.vocab}
    if known and isinstance(model, MergeBpe) and not model.whole_words:
        merged = _merged(model, known)
        return merged | {token for token in known if _is_character(model, token)} | _fallback(model, known)
    if isinstance(model, ScoreBpe | Unigram):
        hidden = set(model.hidden)
        return {token for token in known if model.vocab[token] not in hidden} | _fallback(model, known)
    return known


def plain_model(spec: Spec) -> Model:
    """The model for when `parse_special` is off: it yields no special ID but the unknown.

    It is `spec.model` itself if that yields none either.
    """
    model = spec.model
    special = spec.special_ids() - {None if isinstance(model, RankBpe) else model.unknown}
    if not special:
        return model
    banned = producible(model, tokens_with(model.vocab, special))
    if not banned:
        return model
    if isinstance(model, ScoreBpe | Unigram):
        hidden = {*model.hidden, *(model.vocab[token] for token in banned)}
        model = replace(model, hidden=tuple(sorted(hidden)))
        banned = _fallback(model, banned)  # which reaches hidden tokens too
        if not banned:
            return model
    vocab = without(model.vocab, [model.vocab[token] for token in banned])
    if isinstance(model, MergeBpe):
        merges = tuple((a, b) for a, b in model.merges if banned.isdisjoint((a, b, model.joined(a, b))))
        return replace(model, vocab=vocab, merges=merges)
    return replace(model, vocab=vocab)


def _merged(model: MergeBpe, tokens: set[str]) -> set[str]:
    """Those that some merge makes."""
    if packed := packed_merges(model):
        made = packed.tokens.among_results(packed, map(model.vocab.__getitem__, tokens))
        return tokens_with(model.vocab, made)
    return tokens.intersection(model.joined(left, right) for left, right in model.merges)


def _is_character(model: MergeBpe, token: str) -> bool:
    bare = {token, token.removeprefix(model.prefix)}
    return any(len(text) == 1 or len(text.removesuffix(model.suffix)) == 1 for text in bare)


def _fallback(model: MergeBpe | ScoreBpe | Unigram, tokens: set[str]) -> set[str]:
    return tokens & _BYTE_TOKENS if model.byte_fallback else set()
