"""Where a model's words fall into independent parts: the tables of native/steps/cached_parts.hpp."""

from piecework.engine import _native
from piecework.engine.compile.tables import cuts
from piecework.engine.parts import Part
from piecework.spec.models import Model, Unigram
from piecework.stages.cuts import CutRule
from piecework.stages.cuts.models import merged_texts, separable_chars, single_chars
from piecework.stages.tokens import visible
from piecework.unicode.sets import EVERY, CharSet


def parts_step(model: Model) -> Part | None:
    """None if its words have no such parts."""
    if isinstance(model, Unigram) and not model.single_precision:
        texts = list(visible(model.vocab, model.hidden))
        # Neighbouring unknowns fuse, so on one side of a cut there must be a token that is not one.
        unknown = "".join(token for token, id in model.vocab.items() if id == model.unknown)
        sure = single_chars(model) - CharSet.of(unknown[:1] + unknown[-1:])
        rules = [CutRule(sure, EVERY), CutRule(EVERY, sure)]
    elif (merged := merged_texts(model)) is not None:
        texts, chars = merged, separable_chars(model)
        rules = [CutRule(chars, chars)]
    else:
        return None
    joined = "\0".join(text for text in texts if len(text) > 1)
    return Part(
        "CachedParts", cuts(rules), _native.joined_pairs(joined.encode()), not isinstance(model, Unigram)
    )
