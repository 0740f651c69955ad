"""From a rule for a normalizer's output to rules for its input."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain

from piecework import unicode
from piecework.spec.patterns import TWO_OR_MORE_SPACES
from piecework.spec.steps import (
    GraphemeCharsmap,
    MapChars,
    Normalizer,
    Prepend,
    Replace,
    SentencePieceText,
    Strip,
    UnicodeForm,
)
from piecework.stages import automata, charsmap
from piecework.stages.cuts.patterns import before_replacement
from piecework.stages.cuts.rule import CutRule
from piecework.stages.cuts.sentencepiece import before_sentencepiece_text
from piecework.unicode import forms
from piecework.unicode.maps import char_map
from piecework.unicode.sets import CharSet


def before_normalizer(step: Normalizer, rule: CutRule) -> Iterator[CutRule]:
    match step:
        case UnicodeForm(form):
            yield _before_form(form, rule)
        case MapChars(name):
            yield _pinned(name).before(rule)
        case Prepend():
            yield rule.without()  # the first part must have something to carry the prefix
        case Strip():
            yield rule.without(before=unicode.whitespace())
        case Replace(pattern, content) if pattern.dialect == "literal" and len(pattern.source) == 1:
            yield CharMap({pattern.source: content}).before(rule)
        case Replace(pattern) if pattern.dialect == "literal" and pattern.source:
            yield rule.without(pattern.source, pattern.source)
        case Replace(pattern, content) if pattern == TWO_OR_MORE_SPACES:
            yield rule.without(" ", "" if content and content[0] in rule.after else " ")
        case Replace(pattern, content) if machine := automata.matcher(pattern):
            yield from before_replacement(machine, content, rule)
        case GraphemeCharsmap(encoded):
            yield from _before_graphemes(charsmap.parse(encoded), rule)
        case SentencePieceText() if step.dummy_space != "after":
            yield before_sentencepiece_text(step, rule)


class CharMap:
    """A step that rewrites each character on its own, sorted by how the replacements start and end."""

    def __init__(self, changes: Mapping[str, str]) -> None:
        self._changed = CharSet.of(changes)
        self._by_first: defaultdict[str, list[str]] = defaultdict(list)
        self._by_last: defaultdict[str, list[str]] = defaultdict(list)
        for char, new in changes.items():
            if new:
                self._by_first[new[0]].append(char)
                self._by_last[new[-1]].append(char)

    def before(self, rule: CutRule) -> CutRule:
        before = None if rule.before is None else self._sources(rule.before, self._by_last)
        return CutRule(before, self._sources(rule.after, self._by_first))

    def _sources(self, wanted: CharSet, by_edge: Mapping[str, list[str]]) -> CharSet:
        found = chain.from_iterable(by_edge[edge] for edge in filter(wanted.tester(), by_edge))
        return (wanted - self._changed) | CharSet.of(found)


@cache
def _pinned(name: str) -> CharMap:
    return CharMap(char_map(name))


def _before_form(form: forms.Form, rule: CutRule) -> CutRule:
    """A cluster starts after the cut, and neither side's character can turn into one outside its set."""
    after = rule.after
    if form.endswith("C"):
        has = after.tester()
        bases = {char: unicodedata.normalize("NFD", char)[0] for char in forms.compositions().values()}
        leaving = {base for char, base in bases.items() if not has(char)}
        after -= CharSet.of([*leaving, *(char for char, base in bases.items() if base in leaving)])
    before, after = _alone(form).before(CutRule(rule.before, after))
    attaching = CharSet.of(forms.attaching(form))
    return CutRule(None if before is None else before - attaching, after - attaching)


@cache
def _alone(form: forms.Form) -> CharMap:
    return CharMap({char: unicodedata.normalize(form, char) for char in forms.changing(form)})


def _before_graphemes(table: charsmap.Charsmap, rule: CutRule) -> Iterator[CutRule]:
    """Only before whitespace, which starts a grapheme unless it follows a prefix or is the LF of a CRLF."""
    if CharSet.named("grapheme prepend") & CharSet.of(table.first_chars()):
        return
    single = table.single_rules()
    safe = [char for char in "\t\n" if char not in table.later_chars()]
    safe += [" "] if " " not in table.first_chars() | table.later_chars() else []
    after = CharSet.of(char for char in safe if (new := single.get(char, char)) and new[0] in rule.after)
    if rule.before is None:
        yield CutRule(None, after - CharSet.of("\n"))
    narrow = rule.without(["\r", "\u200d", *single, *table.later_chars()])
    extenders = CharSet.named(*(f"grapheme {kind}" for kind in ("spacing", "extend", "linker", "non_joiner")))
    yield CutRule(narrow.before_chars - extenders, after)
