"""NFC, NFD, NFKC and NFKD as of Unicode 9, which is what tokenizers applies.

Unicode promises that a character, once assigned, normalizes the same way for ever. So `unicodedata` gives
the old result as long as it is shown no newer character; those stay as they are, and separate their
neighbours.
"""

import re
import unicodedata
from functools import cache
from itertools import groupby
from typing import Literal

from piecework import unicode

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

_LONG_RUN = 64


def normalize(form: Form, text: str) -> str:
    return unicode.pattern("normalizing", "+").sub(lambda run: _normalized(form, run[0]), text)


def _normalized(form: Form, run: str) -> str:
    if len(run) > _LONG_RUN:  # `unicodedata` takes quadratic time to order marks, unless they are in order
        parts = "".join(unicodedata.normalize("NFKD" if "K" in form else "NFD", char) for char in run)
        stretches = groupby(parts, lambda char: unicodedata.combining(char) > 0)
        run = "".join(char for _, each in stretches for char in sorted(each, key=unicodedata.combining))
    return unicodedata.normalize(form, run)


@cache
def compositions() -> dict[tuple[str, str], str]:
    """Each pair of characters that NFC joins, with the result."""
    pairs = {}
    for char in unicode.characters("normalizing"):
        parts = unicodedata.normalize("NFD", char)
        if parts == char or unicodedata.normalize("NFC", parts) != char:
            continue
        if len(listed := unicodedata.decomposition(char).split()) == 2:
            pairs[chr(int(listed[0], 16)), chr(int(listed[1], 16))] = char
        else:  # Hangul has a formula. By Python's version, a syllable lists none of its parts or all.
            pairs[unicodedata.normalize("NFC", parts[:-1]), parts[-1]] = char
    return pairs


@cache
def attaching(form: Form) -> frozenset[str]:
    """The characters that may reorder or compose with what precedes them. Others start a cluster."""
    seconds = {second for _, second in compositions()} if form.endswith("C") else set()
    decomposing: Form = "NFKD" if "K" in form else "NFD"
    return frozenset(
        char
        for char in unicode.characters("normalizing")
        if (first := unicodedata.normalize(decomposing, char)[0]) in seconds or unicodedata.combining(first)
    )


@cache
def changing(form: Form) -> frozenset[str]:
    """The characters that the form rewrites even when they stand alone."""
    return frozenset(c for c in unicode.characters("normalizing") if not unicodedata.is_normalized(form, c))


@cache
def clusters(form: Form) -> re.Pattern[str]:
    """Finds each shortest stretch of text that the form might change, whatever surrounds it."""
    attached = unicode.class_body(unicode.ranges_of(attaching(form)))
    changed = unicode.class_body(unicode.ranges_of(changing(form)))
    return re.compile(f"[^{attached}]?[{attached}]+|[{changed}]")
