"""Cuts in normalized text: where a splitter ends a word, or where a model never joins two characters."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from piecework.spec import Spec
from piecework.spec.models import MergeBpe, Model, ScoreBpe, Unigram, byte_token
from piecework.spec.patterns import name_of
from piecework.spec.steps import Metaspace, PrefixSpace, SpellBytes, Split, Splitter
from piecework.stages.char_classes import CharClass, char_classes
from piecework.stages.cuts.normalizers import CharMap
from piecework.stages.cuts.rule import CutRule
from piecework.stages.tokens import visible
from piecework.unicode.sets import EVERY, CharSet

_MOST_RULES = 12
"""Each is pulled back through every earlier stage, and to drop one is always safe."""


def word_boundaries(spec: Spec) -> list[CutRule]:
    rules = list(_model_rules(spec.model))
    for place, step in reversed(list(enumerate(spec.splitters))):
        rules = list(islice(_before_splitter(step, rules, spec, first=place == 0), _MOST_RULES))
    return rules


def _before_splitter(
    step: Splitter, later: Sequence[CutRule], spec: Spec, *, first: bool
) -> Iterator[CutRule]:
    if (classes := char_classes(step)) is not None:
        # Its boundaries depend on two neighbours at most, so it also leaves later steps' cuts exact.
        for kind, members in classes.items():
            if kind in (CharClass.REMOVED, CharClass.ISOLATED, CharClass.STARTS_WORD):
                yield CutRule(None, members)
            if kind in (CharClass.ISOLATED, CharClass.ENDS_WORD):
                yield CutRule(members, EVERY)
        yield from later
    match step:
        case Split(pattern, "isolated") if name_of(pattern):
            # Every well-known pattern ends a word here without looking further, and none looks behind.
            yield CutRule(CharSet.named("L", "N"), CharSet.named("P", "S", "whitespace") - CharSet.of("'"))
        case PrefixSpace():  # a part that starts with a space gains none
            yield from (rule.only_before(CharSet.of(" ")) for rule in later)
        case SpellBytes() if later and not _joins_anything(spec.model) and spec.splitters[-1] is step:
            yield CutRule(EVERY, EVERY)
        case Metaspace(marker, prepend, split) if prepend != "first" or (first and not spec.normalizers):
            for rule in [CutRule(None, CharSet.of(marker))] * split + list(later):
                rule = CharMap({" ": marker}).before(rule)
                if prepend == "never" or (first and rule.before is not None):
                    yield rule
                else:
                    yield rule.only_before(CharSet.of(" " + marker))


def _joins_anything(model: Model) -> bool:
    return not isinstance(model, MergeBpe) or bool(model.merges or model.fuse_unknown)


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


def _model_rules(model: Model) -> Iterator[CutRule]:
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
