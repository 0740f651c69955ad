"""The `pattern=` option, for files that do not record how text is split."""

import difflib
import re

from piecework.errors import InputError
from piecework.spec.patterns import NAMED, Pattern, canonical, name_of
from piecework.spec.steps import Split

PATTERN_NAMES = ", ".join(NAMED)


def split_for(pattern: str) -> Split:
    """The splitter for a well-known pattern's name, or for a regex as tiktoken reads it."""
    if pattern in NAMED:
        return Split(NAMED[pattern])
    # As a regex, a mistyped name would match almost nothing, and so drop almost all text without a word.
    if re.fullmatch(r"[\w -]*", pattern):
        near = difflib.get_close_matches(pattern.lower(), NAMED, n=1, cutoff=0.5)
        remedy = f"did you mean {near[0]!r}?" if near else f"pass a regex or one of {PATTERN_NAMES}"
        raise InputError(f"pattern={pattern!r} is not the name of a split pattern; {remedy}")
    return split_by_regex(pattern)


def split_by_regex(source: str) -> Split:
    """As in tiktoken, text that the regex does not match is dropped."""
    regex = canonical(Pattern(source, "tiktoken"))
    return Split(regex) if name_of(regex) else Split(regex, "removed", invert=True)
