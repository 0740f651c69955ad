"""Cuts inside a word: where a model never joins two characters."""

from collections.abc import Iterator
from itertools import pairwise

from piecework.spec.models import MergeBpe, Model, ScoreBpe, Unigram, byte_token
from piecework.stages.cuts.rule import CutRule
from piecework.stages.tokens import visible
from piecework.unicode.sets import EVERY, CharSet


def merged_texts(model: Model) -> list[str] | None:
    """Texts that hold every pair of characters that a BPE can join. None if it may do more than join them."""
    if isinstance(model, MergeBpe) and not (model.whole_words or model.prefix or model.suffix):
        stand_ins = {token for token, id in model.vocab.items() if id == model.unknown}
        stand_ins.update(map(byte_token, range(256)) if model.byte_fallback else ())
        if any(left in stand_ins or right in stand_ins for left, right in model.merges):
            return None
        return [left[-1] + right[0] for left, right in model.merges]
    if isinstance(model, ScoreBpe) and not model.unused:
        return list(visible(model.vocab, model.hidden))
    return None


def single_chars(model: Model) -> CharSet:
    """The characters that are tokens by themselves."""
    hidden = set(model.hidden if isinstance(model, ScoreBpe | Unigram) else ())
    return CharSet.of(token for token, id in model.vocab.items() if len(token) == 1 and id not in hidden)


def separable_chars(model: Model) -> CharSet:
    """Of a BPE. A character that is dropped, or fused with other unknowns, lets its neighbours meet."""
    falls_back = isinstance(model, MergeBpe | ScoreBpe) and model.byte_fallback
    covered = falls_back and all(byte_token(byte) in model.vocab for byte in range(256))
    return EVERY if covered else single_chars(model)


def model_rules(model: Model) -> Iterator[CutRule]:
    """Only BPE has any. Unigram's sums are rounded, so its choices depend on all that came before."""
    if (texts := merged_texts(model)) is None:
        return
    joined = {pair for text in texts for pair in pairwise(text)}
    chars = separable_chars(model)

    def before(followers: str) -> CutRule:
        return CutRule(
            chars - CharSet.of(a for a, b in joined if b in followers), chars & CharSet.of(followers)
        )

    yield before("▁ ")
    yield CutRule(chars, chars - CharSet.of(right for _, right in joined))
    yield CutRule(chars - CharSet.of(left for left, _ in joined), chars)
    yield before(".,:;!?()[]{}\"'*/=<>")
