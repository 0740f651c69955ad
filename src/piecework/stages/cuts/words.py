"""Cuts in normalized text: where a splitter ends a word, or where a model never joins two characters."""

from collections.abc import Iterator, Sequence
from itertools import islice

from piecework.spec import Spec
from piecework.spec.models import MergeBpe, Model, Unigram
from piecework.spec.steps import Metaspace, PrefixSpace, SpellBytes, Splitter
from piecework.stages import automata
from piecework.stages.char_classes import CharClass, char_classes
from piecework.stages.cuts.models import model_rules
from piecework.stages.cuts.normalizers import CharMap
from piecework.stages.cuts.patterns import before_automaton
from piecework.stages.cuts.rule import CutRule
from piecework.stages.cuts.running_sum import carries_sum, sum_rules
from piecework.stages.sharing import shared
from piecework.unicode.sets import EVERY, CharSet

MOST_RULES = 12
"""Each is pulled back through every earlier stage, and to drop one is always safe."""


@shared
def word_boundaries(spec: Spec) -> list[CutRule]:
    if isinstance(spec.model, Unigram) and carries_sum(spec):
        return sum_rules(spec.model, spec.special_ids())
    # What a model joins in spelled bytes says nothing of the characters that they spell.
    on_bytes = spec.splitters[-1:] == (SpellBytes(),) and _joins_anything(spec.model)
    rules = [] if on_bytes else list(model_rules(spec.model))
    place = len(spec.splitters)
    for group in automata.groups(spec.splitters):
        place -= len(group.steps)
        if group.machine:
            earlier = before_automaton(group.machine, rules, group.finds_words)
        else:
            earlier = _before_splitter(group.steps[0], rules, spec, first=place == 0)
        rules = list(islice(earlier, MOST_RULES))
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
