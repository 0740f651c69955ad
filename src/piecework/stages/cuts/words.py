"""Cuts in normalized text: where a splitter ends a word, or where a model never joins two characters."""

from collections.abc import Iterator, Sequence
from itertools import islice

from piecework.spec import Spec
from piecework.spec.models import MergeBpe, Model
from piecework.spec.patterns import name_of
from piecework.spec.steps import Metaspace, PrefixSpace, SpellBytes, Split, Splitter
from piecework.stages.char_classes import CharClass, char_classes
from piecework.stages.cuts.models import model_rules
from piecework.stages.cuts.normalizers import CharMap
from piecework.stages.cuts.rule import CutRule
from piecework.unicode.sets import EVERY, CharSet

_MOST_RULES = 12
"""Each is pulled back through every earlier stage, and to drop one is always safe."""


def word_boundaries(spec: Spec) -> list[CutRule]:
    # What a model joins in spelled bytes says nothing of the characters that they spell.
    on_bytes = spec.splitters[-1:] == (SpellBytes(),) and _joins_anything(spec.model)
    rules = [] if on_bytes else list(model_rules(spec.model))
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
