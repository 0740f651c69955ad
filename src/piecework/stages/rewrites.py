"""The two ways to apply a charsmap: tokenizers' by grapheme, and SentencePiece's by longest match."""

from collections.abc import Iterator
from functools import lru_cache

from piecework.spec.steps import SentencePieceText
from piecework.stages import charsmap
from piecework.stages.fragment import Edit, Fragment
from piecework.stages.growth import Cap
from piecework.unicode import graphemes

_LONG_GRAPHEME = 6
"""In bytes."""


def grapheme_edits(table: str, text: str) -> Iterator[Edit]:
    rules, singles = charsmap.parse(table), _single_rules(table)
    for start, end in graphemes.spans(text):
        short = end - start > 1 and len(text[start:end].encode()) < _LONG_GRAPHEME
        if short and (shortest := next(rules.matches(text, start, end), None)):
            yield start, end, shortest[1]
            continue
        for at in range(start, end):
            if text[at] in singles:
                yield at, at + 1, singles[text[at]]


def sentencepiece_text(step: SentencePieceText, fragment: Fragment, cap: Cap) -> Fragment:
    text = fragment.text
    start = 0
    if step.squeeze_spaces:
        start = next((at for at, _, new in _units(step, text, 0) if new != " "), len(text))
    if start == len(text):
        return fragment.cut(0, 0)
    result = fragment.edited(cap.checked(_sentencepiece_edits(step, text, start), len(text)))
    result = result.respelled(result.text.replace(" ", step.space), ())
    if step.squeeze_spaces:
        result = result.cut(0, len(result.text.rstrip(step.space)))
    if step.dummy_space != "after":
        return result
    if end := len(result.text):
        return result.edited([(end, end, step.space)])
    return fragment.edited([(0, len(text), step.space)])


def _sentencepiece_edits(step: SentencePieceText, text: str, first: int) -> Iterator[Edit]:
    if first:
        yield 0, first, ""
    if step.dummy_space == "before":
        yield first, first, " "
    after_space = step.squeeze_spaces
    for start, end, new in _units(step, text, first):
        if after_space:
            new = new.lstrip(" ")  # spaces inside one replacement are not squeezed
        if new:
            after_space = step.squeeze_spaces and new[-1] == " "
        if new != text[start:end]:
            yield start, end, new


def _units(step: SentencePieceText, text: str, at: int) -> Iterator[Edit]:
    """Covers the text from `at` with protected symbols, or else the longest rules, or else characters."""
    rules = charsmap.parse(step.charsmap)
    symbols, lengths = _protected(step.protected)
    while at < len(text):
        end, new = at + 1, text[at]
        for length in lengths.get(new, ()):
            if (symbol := text[at : at + length]) in symbols:
                end, new = at + len(symbol), symbol
                break
        else:
            for longer in rules.matches(text, at, len(text)):
                end, new = longer
        yield at, end, new
        at = end


@lru_cache(maxsize=8)
def _single_rules(table: str) -> dict[str, str]:
    return charsmap.parse(table).single_rules()


@lru_cache(maxsize=8)
def _protected(symbols: tuple[str, ...]) -> tuple[frozenset[str], dict[str, list[int]]]:
    """The symbols, and by first character their lengths, longest first."""
    lengths: dict[str, set[int]] = {}
    for symbol in filter(None, symbols):
        lengths.setdefault(symbol[0], set()).add(len(symbol))
    return frozenset(symbols), {char: sorted(found, reverse=True) for char, found in lengths.items()}
