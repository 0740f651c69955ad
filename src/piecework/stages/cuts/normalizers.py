"""From a rule for a normalizer's output to rules for its input."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache, reduce
from itertools import chain
from operator import or_

from piecework import unicode
from piecework.lazy import lazy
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
from piecework.unicode import forms, maps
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

    def __init__(self, changes: Mapping[str, str], alike: Mapping[CharSet, str] | None = None) -> None:
        """`alike` has whole sets, each with a text that starts and ends as all of its replacements do."""
        self._changes = changes
        self._alike = alike or {}
        self._changed = reduce(or_, self._alike, CharSet.of(changes))

    def before(self, rule: CutRule) -> CutRule:
        before = None if rule.before is None else self._sources(rule.before, -1)
        return CutRule(before, self._sources(rule.after, 0))

    def _sources(self, wanted: CharSet, end: int) -> CharSet:
        by_edge = self._by_last if end else self._by_first
        found = chain.from_iterable(by_edge[edge] for edge in filter(wanted.tester(), by_edge))
        sets = (members for members, new in self._alike.items() if new and new[end] in wanted)
        return reduce(or_, sets, (wanted - self._changed) | CharSet.of(found))

    @lazy
    def _by_first(self) -> Mapping[str, list[str]]:
        return self._by_edge(0)

    @lazy
    def _by_last(self) -> Mapping[str, list[str]]:
        return self._by_edge(-1)

    def _by_edge(self, end: int) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for char, new in self._changes.items():
            if new:
                found[new[end]].append(char)
        return found


@cache
def _pinned(name: str) -> CharMap:
    if name not in maps.TEMPLATES:
        return CharMap(maps.char_map(name))
    return CharMap({}, {CharSet.named(members): new for members, new in maps.TEMPLATES[name].items()})


@lru_cache(maxsize=16)  # both settings of `parse_special` tend to bring the same rules
def _before_form(form: forms.Form, rule: CutRule) -> CutRule:
    """A cluster starts after the cut, and neither side's character can turn into one outside its set."""
    after = rule.after
    if form.endswith("C"):
        has = after.tester()
        leaving = (
            [base, *chars] for base, chars in _composites_by_base().items() if not all(map(has, chars))
        )
        after -= CharSet.of(chain.from_iterable(leaving))
    before, after = _alone(form).before(CutRule(rule.before, after))
    attaching = CharSet.of(forms.attaching(form))
    return CutRule(None if before is None else before - attaching, after - attaching)


@cache
def _composites_by_base() -> Mapping[str, list[str]]:
    found, parts = defaultdict(list), forms.decompositions("NFD")
    for char in forms.compositions().values():
        found[parts[char][0]].append(char)
    return found


@cache
def _alone(form: forms.Form) -> CharMap:
    if form in ("NFD", "NFKD"):
        return CharMap(forms.decompositions(form))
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
