"""The last touches: trim spans, and put the model's framing around the tokens."""

from collections.abc import Callable
from typing import TypeVar

from piecework import unicode
from piecework.spec import Slot, Trim
from piecework.spec.alphabet import spell
from piecework.stages.fragment import Span

T = TypeVar("T")


def frame(template: tuple[Slot, ...], tokens: list[T], fixed: Callable[[int], T]) -> list[T]:
    return [token for slot in template for token in (tokens if slot.id is None else [fixed(slot.id)])]


def trim(rule: Trim, text: str, token: str, span: Span, *, first: bool) -> Span:
    """Leave the token's outer whitespace out of its span.

    Unlike tokenizers, this never drops a character of `text` for a space that a splitter made up.
    """
    start, end = span
    blanks = unicode.whitespace() + spell(b" ")
    leading, trailing = len(token) - len(token.lstrip(blanks)), len(token) - len(token.rstrip(blanks))
    if rule.keep_prefix_space and (first or start == 0) and leading == 1:
        leading = 0
    covered = text[start:end]
    if not covered.strip(unicode.whitespace()) or trailing == len(token):
        start = min(start + leading, end)
        return start, max(end - trailing, start) if trailing <= end else end
    start += min(leading, len(covered) - len(covered.lstrip(unicode.whitespace())))
    return start, end - min(trailing, len(covered) - len(covered.rstrip(unicode.whitespace())))
