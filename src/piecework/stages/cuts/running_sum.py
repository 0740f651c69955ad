"""Cuts for SentencePiece's Unigram, whose rounding depends on the sum of all earlier scores.

Where no token spans a cut, that sum is all that the second part needs to know of the first. The kernels carry
it across: see native/steps/running_sum.hpp.
"""

import math
import re
from collections.abc import Set

from piecework.spec import Spec
from piecework.spec.models import Unigram, byte_token
from piecework.spec.packed import characters_of
from piecework.stages.cuts.rule import CutRule
from piecework.stages.sharing import shared
from piecework.stages.tokens import visible
from piecework.unicode.sets import EVERY, CharSet

MOST_IDS = 1_000_000
"""A draft keeps higher numbers for its own use."""
_PUNCTUATION = '.,:;()[]{}"/=<>_*-'


@shared
def carries_sum(spec: Spec) -> bool:
    """The sum is found again from the IDs, so those that stand in for unknown text must match none."""
    model = spec.model
    if not isinstance(model, Unigram) or not model.single_precision or spec.splitters:
        return False
    stand_ins = {model.vocab.get(byte_token(byte)) for byte in range(256) if model.byte_fallback}
    return (
        (stand_ins | {model.unknown}) - {None} <= set(model.hidden)
        and len(model.scores) <= MOST_IDS
        and math.isfinite(sum(model.scores, model.unknown_score))
    )


def sum_rules(model: Unigram, special: Set[int]) -> list[CutRule]:
    """A token stands on one side, so that no run of unknown characters spans the cut either."""
    texts = visible(model.vocab, model.hidden)
    tokens = CharSet.of(text for text, id in characters_of(texts).items() if id not in special)
    joined = "\0".join(texts)

    def before(chars: str) -> CutRule:
        lefts = re.findall(f"(?s)[{re.escape(chars)}](?=(.))", joined[::-1])
        return CutRule(EVERY - CharSet.of(lefts), tokens & CharSet.of(chars))

    rights = re.findall(f"(?s)[{re.escape(_PUNCTUATION)}](?=(.))", joined)
    after_punctuation = CutRule(tokens & CharSet.of(_PUNCTUATION), EVERY - CharSet.of(rights))
    return [before("▁ "), before(_PUNCTUATION), after_punctuation]
