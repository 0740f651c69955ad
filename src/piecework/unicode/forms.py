"""NFC, NFD, NFKC and NFKD as of Unicode 9, which is what tokenizers applies.

Unicode promises that a character, once assigned, normalizes the same way for ever. So `unicodedata` gives
the old result as long as it is shown no newer character; those stay as they are, and separate their
neighbours.
"""

import re
import unicodedata
from functools import cache, partial
from itertools import compress, filterfalse, groupby
from operator import itemgetter, ne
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
def characters() -> str:
    """Those that take part in any form, in order."""
    return unicode.text_of(unicode.ranges("normalizing"))


@cache
def decompositions(form: Literal["NFD", "NFKD"]) -> dict[str, str]:
    """Each character that the form rewrites, and what it becomes."""
    parts = unicodedata.normalize(form, "\0".join(characters())).split("\0")
    return dict(compress(zip(characters(), parts, strict=True), map(ne, characters(), parts)))


@cache
def compositions() -> dict[tuple[str, str], str]:
    """Each pair of characters that NFC joins, with the result."""
    pairs = {}
    for char, parts in decompositions("NFD").items():
        if "\uac00" <= char <= "\ud7a3":  # Hangul has a formula: a syllable with no final, then 27 with one
            final = (ord(char) - 0xAC00) % 28
            pairs[chr(ord(char) - final) if final else parts[0], parts[-1]] = char
        elif unicodedata.is_normalized("NFC", char):
            first, second = unicodedata.decomposition(char).split()
            pairs[chr(int(first, 16)), chr(int(second, 16))] = char
    return pairs


@cache
def attaching(form: Form) -> frozenset[str]:
    """The characters that may reorder or compose with what precedes them. Others start a cluster."""
    firsts = set(filter(unicodedata.combining, characters()))
    firsts.update(map(itemgetter(1), compositions()) if form.endswith("C") else ())
    rewritten = decompositions("NFKD" if "K" in form else "NFD")
    return frozenset(
        [*firsts.difference(rewritten), *(c for c, parts in rewritten.items() if parts[0] in firsts)]
    )


@cache
def changing(form: Form) -> frozenset[str]:
    """The characters that the form rewrites even when they stand alone."""
    return frozenset(filterfalse(partial(unicodedata.is_normalized, form), characters()))


@cache
def clusters(form: Form) -> re.Pattern[str]:
    """Finds each shortest stretch of text that the form might change, whatever surrounds it."""
    attached = unicode.class_body(unicode.ranges_of(attaching(form)))
    changed = unicode.class_body(unicode.ranges_of(changing(form)))
    return re.compile(f"[^{attached}]?[{attached}]+|[{changed}]")
