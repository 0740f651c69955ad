"""Where a model's words fall into independent parts: the tables of native/steps/cached_parts.hpp."""

from piecework.engine import _native
from piecework.engine.compile.tables import cuts
from piecework.engine.compile.vocab import tokens_of
from piecework.engine.components import Component
from piecework.spec.models import MergeBpe, Model, Unigram
from piecework.spec.packed import MARK
from piecework.stages.cuts import CutRule
from piecework.stages.cuts.models import merged_texts, separable_chars, single_chars
from piecework.stages.tokens import unknown_tokens, visible
from piecework.unicode.sets import EVERY, CharSet

_BYTES_FOR_A_PAIR, _MOST_USEFUL_BYTES = 64, 1 << 21


def parts_step(model: Model) -> Component | None:
    """None if its words have no such parts."""
    if isinstance(model, Unigram) and not model.single_precision:
        joined = tokens_of(visible(model.vocab, model.hidden)).marked.replace(MARK, b"\0")
        # Neighbouring unknowns fuse, so on one side of a cut there must be a token that is not one.
        unknown = "".join(unknown_tokens(model))
        sure = single_chars(model) - CharSet.of(unknown[:1] + unknown[-1:])
        rules = [CutRule(sure, EVERY), CutRule(EVERY, sure)]
    elif (merged := merged_texts(model)) is not None:
        joined, chars = "\0".join(merged).encode(), separable_chars(model)
        if isinstance(model, MergeBpe):  # the set is as large as the text, in which no pair repeats here
            joined = joined.ljust(min(_BYTES_FOR_A_PAIR * len(merged), _MOST_USEFUL_BYTES), b"\0")
        rules = [CutRule(chars, chars)]
    else:
        return None
    return Component("CachedParts", cuts(rules), _native.joined_pairs(joined), not isinstance(model, Unigram))
