"""Where text can be cut so that encoding the two parts gives the IDs of the whole.

A rule is two sets: a cut is exact between any character of the first and any of the second. Rules are
derived from the Spec alone, and each stage can only narrow them, so a stage that is not understood here
leaves none. Threads within a document depend on this.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from piecework import unicode
from piecework.spec import Spec
from piecework.spec.models import MergeBpe
from piecework.spec.patterns import name_of
from piecework.spec.steps import Digits, Normalizer, PrefixSpace, SpellBytes, Split, UnicodeForm
from piecework.stages.added import needles
from piecework.unicode import forms
from piecework.unicode.sets import CharSet


class CutRule(NamedTuple):
    before: CharSet
    after: CharSet

    def without(self, before: Iterable[str] = (), after: Iterable[str] = ()) -> "CutRule":
        return CutRule(self.before - CharSet.of(before), self.after - CharSet.of(after))


def cut_rules(spec: Spec) -> list[CutRule]:
    rules = []
    for rule in _word_boundaries(spec):
        for normalizer in spec.normalizers:
            rule = _despite_normalizer(rule, normalizer)
        rule = _despite_added_tokens(rule, spec)
        if rule.before and rule.after:
            rules.append(rule)
    return rules


def _word_boundaries(spec: Spec) -> Iterator[CutRule]:
    """No rule has whitespace before the cut, so no added token strips across one."""
    after = CharSet.named("L", "M", "N", "P", "S", "whitespace")
    for step in spec.splitters:
        match step:
            case PrefixSpace():
                after &= CharSet.of(" ")  # then the second part gains no space of its own
            case Split(pattern, "isolated") if name_of(pattern):
                # Every well-known pattern ends a word here without looking further, and none looks behind.
                stops = CharSet.named("P", "S", "whitespace") - CharSet.of("'")
                yield CutRule(CharSet.named("L", "N"), after & stops)
                return
            case Digits():
                continue  # it only adds boundaries, and none of them depends on what is beyond a cut
            case SpellBytes() if step is spec.splitters[-1]:
                continue
            case _:
                return
    model = spec.model
    if isinstance(model, MergeBpe) and not (model.merges or model.whole_words or model.fuse_unknown):
        yield CutRule(CharSet.named("L", "M", "N", "P", "S"), after)


def _despite_normalizer(rule: CutRule, step: Normalizer) -> CutRule:
    match step:
        case UnicodeForm(form):
            # A symbol after the cut may still compose with a mark, but only into another symbol.
            unstable = forms.changing(form) | forms.attaching(form)
            return rule.without(unstable, unstable)


def _despite_added_tokens(rule: CutRule, spec: Spec) -> CutRule:
    """Forbid every cut that could fall inside a token, or that a token would look across."""
    before: set[str] = set()
    after: set[str] = set()
    pairs: set[tuple[str, str]] = set()
    for normalized in (False, True):
        for text, token in needles(spec, normalized=normalized).items():
            # A character after the cut may yet compose into the one that the token has.
            bases = [unicodedata.normalize("NFD", char)[0] for char in text]
            pairs.update(pairwise(text), zip(text, bases[1:], strict=False))
            if token.rstrip or token.single_word:
                before.add(text[-1])
            if token.single_word:
                after.update(text[0], bases[0])
    for left, right in pairs:
        if left in rule.before and right in rule.after:
            # Spaces are the commonest cuts, so give up the other character.
            before.add(left) if right in unicode.whitespace() else after.add(right)
    return rule.without(before, after)
